/* Turns the bytes of an XML file into UTF-8 that a strict parser accepts, for formats/xml.c.
 *
 * Programs copy their tests' output into XML unchecked, and one stray byte should not cost a whole
 * file. So a control character, raw or as a reference, becomes its picture (U+241B for escape), and
 * a byte that is not UTF-8 is read as Windows-1252. Other declared encodings are converted. */
#pragma once

#include "formats/input.h"

typedef struct BtXmlText BtXmlText;

/* Blanks before the document are dropped; `skipped_lines` receives how many lines they made. */
BtXmlText *bt_xml_text_new(BtInput *input, size_t *skipped_lines, GError **error);
void bt_xml_text_free(BtXmlText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtXmlText, bt_xml_text_free)

/* Like bt_input_read, but nearly fills `into`, which must hold at least 1 KiB. */
gssize bt_xml_text_read(BtXmlText *text, char *into, size_t size, GError **error);
