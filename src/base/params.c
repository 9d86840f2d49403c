#include "base/params.h"

#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>

struct BtParams {
    const char *prefix;
    GPtrArray *specs;
    GHashTable *values; /* declared name to a NULL-terminated GPtrArray of text */
    GSList *empty;      /* declared names that were given with no value */
};

BtParams *bt_params_new(const char *prefix)
{
    BtParams *params = g_new0(BtParams, 1);

    params->prefix = prefix;
    params->specs = g_ptr_array_new();
    params->values =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    return params;
}

void bt_params_free(BtParams *params)
{
    g_ptr_array_unref(params->specs);
    g_hash_table_unref(params->values);
    g_slist_free(params->empty);
    g_free(params);
}

void bt_params_declare(BtParams *params, const BtParamSpec *table)
{
    for (; table && table->name; table++)
        g_ptr_array_add(params->specs, (void *)table);
}

const GPtrArray *bt_params_specs(const BtParams *params)
{
    return params->specs;
}

const BtParamSpec *bt_params_find(const BtParams *params, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, params->specs->len + 1);

    for (guint i = 0; i < params->specs->len; i++) {
        const BtParamSpec *spec = params->specs->pdata[i];
        if (bt_equal(spec->name, name))
            return spec;
        names[i] = spec->name;
    }
    g_autofree char *suggestion = bt_text_suggestion(name, names, params->prefix);
    bt_fail(error, BT_ERROR_USAGE, "unknown %s '%s%s'%s", *params->prefix ? "flag" : "parameter",
            params->prefix, name, suggestion);
    return NULL;
}

bool bt_params_add(BtParams *params, const char *name, const char *value, GError **error)
{
    const BtParamSpec *spec = bt_params_find(params, name, error);

    if (!spec)
        return false;
    if (!spec->value_name) {
        if (value && bt_word_index(BT_CHOICES("0", "false", "no"), value) >= 0)
            return true;
        if (value && bt_word_index(BT_CHOICES("", "1", "true", "yes"), value) < 0)
            return bt_fail(error, BT_ERROR_USAGE, "%s%s is true or false", params->prefix, name);
        value = "true";
    }
    if (!bt_nonempty(value)) {
        if (!bt_params_is_empty(params, name))
            params->empty = g_slist_prepend(params->empty, (char *)spec->name);
        return true;
    }
    int choice = spec->choices ? bt_word_index(spec->choices, value) : -1;
    if (spec->choices && choice < 0) {
        g_autofree char *list = g_strjoinv(", ", (char **)spec->choices);
        return bt_fail(error, BT_ERROR_USAGE, "%s%s cannot be '%s'; choose from %s", params->prefix,
                       name, value, list);
    }

    GPtrArray *values = g_hash_table_lookup(params->values, name);
    if (values && !spec->repeats)
        return bt_fail(error, BT_ERROR_USAGE, "%s%s is given twice", params->prefix, name);
    if (!values) {
        values = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(values, NULL);
        g_hash_table_insert(params->values, (char *)spec->name, values);
    }
    g_ptr_array_insert(values, (int)values->len - 1,
                       g_strdup(spec->choices ? spec->choices[choice] : value));
    return true;
}

const char *const *bt_params_get_all(const BtParams *params, const char *name)
{
    static const char *const none[] = {NULL};
    const GPtrArray *values = g_hash_table_lookup(params->values, name);

    return values ? (const char *const *)values->pdata : none;
}

const char *bt_params_get(const BtParams *params, const char *name)
{
    return bt_params_get_all(params, name)[0];
}

bool bt_params_is_set(const BtParams *params, const char *name)
{
    return bt_params_get(params, name) != NULL;
}

bool bt_params_is_empty(const BtParams *params, const char *name)
{
    return g_slist_find_custom(params->empty, name, (GCompareFunc)g_strcmp0) != NULL;
}

bool bt_params_get_int(const BtParams *params, const char *name, int64_t least, int64_t most,
                       int64_t *out, GError **error)
{
    const char *text = bt_params_get(params, name);
    int64_t value;

    if (!text)
        return true;
    if (bt_parse_int(text, &value) && value >= least && value <= most) {
        *out = value;
        return true;
    }
    g_autofree char *top = most < INT64_MAX ? g_strdup_printf(" to %" PRId64, most) : NULL;
    return bt_fail(error, BT_ERROR_USAGE, "%s%s takes a whole number from %" PRId64 "%s, not '%s'",
                   params->prefix, name, least, bt_or(top, " up"), text);
}
