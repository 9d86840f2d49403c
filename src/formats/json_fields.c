#include "formats/json_fields.h"

#include "base/number.h"

static const json_t *member(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);

    return json_is_null(value) ? NULL : value;
}

void bt_json_require(const json_t *object, const char *name, GError **fault)
{
    if (!member(object, name) && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "'%s' is missing", name);
}

const char *bt_json_get_text(const json_t *object, const char *name, GError **fault)
{
    const json_t *value = member(object, name);

    if (value && !json_is_string(value) && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "'%s' must be text", name);
    return bt_nonempty(json_string_value(value));
}

int64_t bt_json_get_number(const json_t *object, const char *name, int64_t most, GError **fault)
{
    const json_t *value = member(object, name);
    double number = json_number_value(value);

    if (json_is_number(value) && number >= 0 && number <= (double)most)
        return llround(number);
    if (value && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "'%s' must be a number from 0 to %" G_GINT64_FORMAT, name,
                most);
    return BT_UNKNOWN;
}

const json_t *bt_json_get_list(const json_t *object, const char *name, json_type of, GError **fault)
{
    const json_t *list = member(object, name);
    bool fits = !list || json_is_array(list);

    for (size_t i = 0; fits && i < json_array_size(list); i++)
        fits =
            of == (json_is_number(json_array_get(list, i)) ? JSON_REAL
                                                           : json_typeof(json_array_get(list, i)));
    if (!fits && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "'%s' must be a list of %s", name,
                of == JSON_STRING ? "texts"
                : of == JSON_REAL ? "numbers"
                                  : "objects");
    return fits ? list : NULL;
}

const char **bt_json_get_texts(const json_t *object, const char *name, GError **fault)
{
    const json_t *list = bt_json_get_list(object, name, JSON_STRING, fault);
    const char **texts = g_new0(const char *, json_array_size(list) + 1);

    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = json_string_value(json_array_get(list, i));
    return texts;
}
