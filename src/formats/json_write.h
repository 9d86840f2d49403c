/* Appends JSON to a text, on one line and in valid UTF-8. */
#pragma once

#include "base/value.h"
#include "formats/json.h"

/* Writes one object or array. A `key` is NULL in an array. */
typedef struct BtJsonWriter BtJsonWriter;

BtJsonWriter *bt_json_begin_object(GString *out);
BtJsonWriter *bt_json_begin_array(GString *out);
/* Writes values with nothing around or between them. */
BtJsonWriter *bt_json_begin_bare(GString *out);
void bt_json_put(BtJsonWriter *writer, const char *key, BtValue value);
void bt_json_put_bool(BtJsonWriter *writer, const char *key, bool value);
/* Gives the text, to which the caller must append the next value as JSON. */
GString *bt_json_next(BtJsonWriter *writer, const char *key);
/* Frees the writer, and gives its text. */
GString *bt_json_end(BtJsonWriter *writer);

/* Escapes the control characters that JSON allows but terminals obey. */
void bt_json_escape_controls(GString *json);

void bt_json_append_value(GString *out, BtValue value);
/* With sorted keys and short numbers, so that equal values give equal text. */
void bt_json_append(GString *out, const json_t *value);
char *bt_json_dump(const json_t *value);
/* The same, with keys in the order in which they were set. */
void bt_json_append_in_order(GString *out, const json_t *value);
