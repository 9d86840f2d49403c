#include "pages/rows.h"

#include "formats/json_read.h"
#include "formats/json_write.h"
#include "views/run.h"
#include "views/views.h"

static bool append(void *text, const void *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(text, bytes, (gssize)size);
    return true;
}

bool bt_append_view(GString *out, BtStore *store, const GPtrArray *known, const char *name,
                    const char *const *pairs, char **hint, GError **error)
{
    const BtView *view = bt_view_find(name);
    g_autoptr(BtParams) params = bt_params_new("");
    BtViewOutput output = {append, out, "json", .wants_hint = hint != NULL};
    size_t start = out->len;
    GError *failure = NULL;

    bt_view_declare_params(view, params);
    for (; *pairs; pairs += 2) {
        if (pairs[1] && !bt_params_add(params, pairs[0], pairs[1], error))
            return false;
    }
    if (!bt_view_run_call(view, (BtViewCall){store, params, .known = known}, &output, &failure)) {
        if (failure->code != BT_ERROR_NOT_FOUND) {
            g_propagate_error(error, failure);
            return false;
        }
        g_error_free(failure);
        bt_json_end(bt_json_begin_array(g_string_truncate(out, start)));
    }
    if (hint)
        *hint = output.hint;
    return true;
}

json_t *bt_view_rows(BtStore *store, const char *name, const char *const *pairs, char **hint,
                     GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!bt_append_view(text, store, NULL, name, pairs, hint, error))
        return NULL;
    json_t *rows = bt_json_parse_own(text->str);
    if (!rows)
        bt_fail(error, BT_ERROR_INPUT, "cannot read the rows of '%s'", name);
    return rows;
}
