/* Turns a document into batches of events for formats/xml.c. */
#pragma once

#include "formats/input.h"
#include "formats/xml_rule.h"

typedef struct {
    const BtXmlRule *rule;
    const char *name; /* lives as long as the parser */
    size_t line, column;
    bool opens;
    /* Where its bytes begin in the batch's `texts`. When it opens, they are the name and value of
     * `size` attributes, each ended by NUL; when it closes, a text of `size` bytes and a NUL. */
    size_t offset, size;
} BtXmlEvent;

typedef struct {
    GArray *events; /* BtXmlEvent, only those that a rule has a handler for */
    GString *texts;
    bool is_last;
    const GError *error; /* what ended the document, after these events; the parser's */
} BtXmlBatch;

typedef struct BtXmlParser BtXmlParser;

BtXmlParser *bt_xml_parser_new(BtInput *input, const BtXmlRule *roots, int64_t most_bytes,
                               GError **error);
void bt_xml_parser_free(BtXmlParser *xml);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtXmlParser, bt_xml_parser_free)

/* Replaces the batch with the events of the next piece of the input. */
void bt_xml_parser_fill(BtXmlParser *xml, BtXmlBatch *batch);
