#include "formats/test_list.h"

#include "base/params.h"
#include "formats/json_read.h"

static BtJsonUse use(void *context G_GNUC_UNUSED, const BtJsonToken *token)
{
    if (token->depth == 0)
        return token->type == JSON_OBJECT ? BT_JSON_ENTER : BT_JSON_SKIP;
    if (token->depth > 1)
        return BT_JSON_KEEP;
    return token->type == JSON_ARRAY && bt_equal(token->key, "tests") ? BT_JSON_ENTER
                                                                      : BT_JSON_SKIP;
}

static bool is_list_of_names(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!json_is_string(json_array_get(value, i)))
            return false;
    }
    return json_is_array(value);
}

static bool add_property(json_t *properties, const char *name, json_t *value)
{
    json_t *held = json_object_get(properties, name);

    if (g_str_has_prefix(name, "FIXTURES_") || bt_equal(name, "DEPENDS"))
        return is_list_of_names(value) && (held ? json_array_extend(held, value)
                                                : json_object_set(properties, name, value)) == 0;
    if (bt_equal(name, "PROCESSORS") && !json_is_number(value))
        return false;
    return !g_strv_contains(BT_CHOICES("PROCESSORS", "RUN_SERIAL", "DISABLED"), name) ||
           json_object_set(properties, name, value) == 0;
}

static bool take(void *tests, json_t *test, size_t line G_GNUC_UNUSED, GError **error)
{
    const char *name = bt_json_nonempty(test, "name");
    const json_t *given = json_object_get(test, "properties");

    if (!name)
        return bt_fail(error, BT_ERROR_INPUT, "a test has no name");
    if (!json_object_get(tests, name))
        json_object_set_new(tests, name, json_object());
    for (size_t i = 0; i < json_array_size(given); i++) {
        const json_t *property = json_array_get(given, i);
        const char *what = bt_or(bt_json_text(property, "name"), "");
        if (!add_property(json_object_get(tests, name), what, json_object_get(property, "value")))
            return bt_fail(error, BT_ERROR_INPUT,
                           "test '%.100s': %.40s has a value of the wrong type", name, what);
    }
    return true;
}

json_t *bt_test_list_load(const char *path, GError **error)
{
    g_autoptr(BtInput) input = bt_input_open(path, error);
    g_autoptr(json_t) tests = json_object();

    if (!input || !bt_json_read(input, &(BtJsonVisitor){use, take, tests}, error))
        return NULL;
    if (json_object_size(tests) > 0)
        return g_steal_pointer(&tests);
    bt_fail(error, BT_ERROR_INPUT,
            "%s lists no tests; give what `ctest --show-only=json-v1` prints in the build folder",
            bt_input_name(input));
    return NULL;
}
