/* The members of an object, checked for their types. One that is null counts as absent. `*fault`
 * keeps the first failure, so that a caller reads them all and then looks once. */
#pragma once

#include "formats/json.h"

#include <stdint.h>

void bt_json_require(const json_t *object, const char *name, GError **fault);
/* NULL if it is absent or empty. */
const char *bt_json_get_text(const json_t *object, const char *name, GError **fault);
/* From 0 to `most`, and rounded; BT_UNKNOWN if it is absent. */
int64_t bt_json_get_number(const json_t *object, const char *name, int64_t most, GError **fault);
/* NULL if it is absent. `of` is JSON_STRING, JSON_OBJECT or, for any number, JSON_REAL. */
const json_t *bt_json_get_list(const json_t *object, const char *name, json_type of,
                               GError **fault);
/* For g_free. It ends with NULL, and its texts are lent. */
const char **bt_json_get_texts(const json_t *object, const char *name, GError **fault);
