/* What the readers and writers of JSON share. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* NULL unless `object` is one, and has a string of that name. */
static inline const char *bt_json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* The same, and NULL for an empty one too. */
static inline const char *bt_json_nonempty(const json_t *object, const char *key)
{
    return bt_nonempty(bt_json_text(object, key));
}

/* Does nothing for text that is NULL or empty. */
static inline void bt_json_set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, json_string(text));
}

/* Parses the value at *offset, within bt_limits, and moves *offset past it. A message begins with
 * "LINE:COLUMN: ", where `text` starts at `first_line`. A key given twice is an error. */
json_t *bt_json_parse_next(const GString *text, size_t *offset, size_t first_line, GError **error);
/* The same for a text that is one value and nothing else. A NUL must follow its `size` bytes. */
json_t *bt_json_parse(const char *text, size_t size, GError **error);

/* On one line, with sorted keys and short numbers, so that equal values give equal text. */
void bt_json_append(GString *out, const json_t *value);
