/* Turns the bytes of an XML file into UTF-8 that a strict parser accepts.
 *
 * libxml2 decodes them as they declare. But programs copy their tests' output into XML unchecked,
 * and one stray byte should not make a whole file unreadable. So before parsing, a control
 * character, raw or as a reference, becomes its picture (U+241B for escape), and a stray byte
 * becomes U+FFFD. */
#pragma once

#include "formats/input.h"

typedef struct BtXmlText BtXmlText;

/* Skips blanks, or the lines that a test program printed before its report. */
const char *bt_xml_text_start(const char *head);
/* Drops those; `skipped_lines` receives how many lines they made. */
BtXmlText *bt_xml_text_new(BtInput *input, size_t *skipped_lines, GError **error);
void bt_xml_text_free(BtXmlText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtXmlText, bt_xml_text_free)

/* Replaces `out` with at least `size` bytes, or with all that are left. */
bool bt_xml_text_read(BtXmlText *text, GString *out, size_t size, GError **error);
bool bt_xml_text_had_stray_bytes(const BtXmlText *text);

/* The input's head in UTF-8 if XML's rules make it a wide encoding, else NULL. */
char *bt_xml_text_wide_head(const BtInput *input);

/* Of the text from `start` on, which is longer than an eighth of `most_bytes`, keeps a sixteenth of
 * that at each end. A line between them counts what was cut, by earlier calls too. */
void bt_xml_cut_middle(GString *text, size_t start, int64_t most_bytes);
