/* JSON in memory: jansson's trees. yajl reads and writes it: see json_read.h and json_write.h. */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#include <jansson.h>
#include <string.h>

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

/* NULL for each spelling of "not given". */
static inline json_t *bt_json_given(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);

    return json_is_null(value) || bt_equal(json_string_value(value), "") ? NULL : value;
}

/* NAN if it is none. Scripts often leave a number in quotes. */
static inline double bt_json_number(const json_t *value)
{
    double number = json_is_number(value) ? json_number_value(value) : NAN;

    if (json_is_string(value))
        bt_parse_double(json_string_value(value), &number);
    return number;
}

/* Does nothing for text that is NULL or empty. */
static inline void bt_json_set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, json_string(text));
}

/* g_string_append_len is a call into the library, which shows at millions of short pieces. */
static inline void bt_json_print(void *text, const char *bytes, size_t size)
{
    GString *out = text;

    if (out->len + size >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)size);
        return;
    }
    if (size == 1)
        out->str[out->len] = *bytes;
    else
        memcpy(out->str + out->len, bytes, size);
    out->len += size;
    out->str[out->len] = '\0';
}
