/* What the readers and writers of JSON share. */
#pragma once

#include "base/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Makes `text` UTF-8. If it has no UTF-8 beyond ASCII it is taken as Windows-1252, which includes
 * Latin-1. In a mixture the stray bytes cannot be told: they become U+FFFD, and this gives false.
 */
bool bt_json_mend_encoding(GString *text);

/* Parses the value at *offset, within bt_limits, and moves *offset past it. A message begins with
 * "LINE:COLUMN: ", where `text` starts at `first_line`. A key given twice is an error. */
json_t *bt_json_parse_next(const GString *text, size_t *offset, size_t first_line, GError **error);

/* On one line, with sorted keys and short numbers, so that equal values give equal text. */
void bt_json_append(GString *out, const json_t *value);
