/* Streams an XML document past a tree of rules, so that an element is matched by its whole path.
 * Elements that no rule names are skipped with all that is in them.
 *
 * Common defects of real files are tolerated: see formats/xml_text.h. Nesting is bounded by
 * bt_limits, and a document may not declare entities. */
#pragma once

#include "formats/input.h"
#include "formats/xml_rule.h"

/* Reads all of `input`. A root that `roots` does not name is an error, as is a text or a tag
 * longer than `most_bytes`. */
bool bt_xml_walk(BtInput *input, const BtXmlRule *roots, int64_t most_bytes, BtXmlReader *reader,
                 GError **error);
/* Whether the head of `input` is XML with one of these roots. */
bool bt_xml_has_root(const BtInput *input, const BtXmlRule *roots);

/* NULL if it is absent. */
const char *bt_xml_attribute(const BtXmlElement *element, const char *name);
/* Names the place. Only a document's first few warnings are shown. */
void bt_xml_warn(const BtXmlElement *element, const char *format, ...) G_GNUC_PRINTF(2, 3);
