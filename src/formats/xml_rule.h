/* The rules that say which elements of an XML document are wanted, and what their handlers get. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct BtXml BtXml;
/* What the handlers fill: see formats/ctest/reader.h. */
typedef struct BtXmlReader BtXmlReader;

/* Lent for the length of a call. */
typedef struct {
    BtXml *xml;
    const char *name;
    size_t tag;                    /* the rule's */
    const char *const *attributes; /* on opening: alternating names and values, then NULL */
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

/* The rule among `rules` that takes an element of this name, or NULL. */
const BtXmlRule *bt_xml_find_rule(const BtXmlRule *rules, const char *name);

/* Names are short and mostly differ at once, where this is quicker than a call of strcmp. */
static inline bool bt_xml_same_name(const char *a, const char *b)
{
    return *a == *b && __builtin_strcmp(a, b) == 0;
}
