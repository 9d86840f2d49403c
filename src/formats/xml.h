/* Streams an XML document past a tree of rules, so that an element is matched by its whole path.
 * Elements that no rule names are skipped with all that is in them.
 *
 * What people's files really hold is let through: see formats/xml_text.h. Nesting is bounded by
 * bt_limits, and a document may not declare entities. */
#pragma once

#include "formats/input.h"

typedef struct BtXml BtXml;
/* What the handlers fill: see formats/ctest/reader.h. */
typedef struct BtXmlReader BtXmlReader;

/* Lent for the length of a call. */
typedef struct {
    BtXml *xml;
    const char *name;
    size_t tag;                    /* the rule's */
    const char *const *attributes; /* on opening: names and values by turns, then NULL */
    char *text;                    /* on closing a rule with no children; may be overwritten */
    size_t text_size;
    GError **error; /* setting it stops the walk; `file:line:column: ` is put before the message */
} BtXmlElement;

typedef void BtXmlHandler(BtXmlReader *reader, const BtXmlElement *element);

typedef struct BtXmlRule {
    /* "*" matches any element; a row with none ends the table. "?x" matches the processing
     * instruction <?x text?>, which only closes. */
    const char *name;
    BtXmlHandler *open, *close;
    const struct BtXmlRule *children;
    size_t tag;     /* lets one handler serve several rules */
    bool amid_text; /* of a root: a console's text may come before and after the document */
    bool is_output; /* a text that is too long loses its middle, and is no error */
} BtXmlRule;

/* Reads all of `input`. A root that `roots` does not name is an error, as is a text or a tag
 * longer than `most_bytes`. */
bool bt_xml_walk(BtInput *input, const BtXmlRule *roots, int64_t most_bytes, BtXmlReader *reader,
                 GError **error);
/* Whether the head of `input` is XML with one of these roots. */
bool bt_xml_has_root(const BtInput *input, const BtXmlRule *roots);

/* The rule among `rules` that takes an element of this name, or NULL. */
const BtXmlRule *bt_xml_find_rule(const BtXmlRule *rules, const char *name);
/* NULL if it is absent. */
const char *bt_xml_attribute(const BtXmlElement *element, const char *name);
/* Names the place. Only a document's first few warnings are shown. */
void bt_xml_warn(const BtXmlElement *element, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Of the text from `start` on, which is longer than an eighth of `most_bytes`, keeps a sixteenth of
 * that at each end. A line between them counts what was cut, by earlier calls too. */
void bt_xml_cut_middle(GString *text, size_t start, int64_t most_bytes);

/* Names are short and mostly differ at once, where this is quicker than a call of strcmp. */
static inline bool bt_xml_same_name(const char *a, const char *b)
{
    return *a == *b && __builtin_strcmp(a, b) == 0;
}
