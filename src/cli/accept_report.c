#include "cli/accept_report.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/remote.h"
#include "detail/files.h"
#include "detail/loading.h"
#include "formats/json_read.h"
#include "views/run.h"
#include "views/views.h"

static bool append(void *text, const void *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(text, bytes, (gssize)size);
    return true;
}

static BtStore *open_history(const char *path, const char *project)
{
    g_autoptr(BtHistory) history = bt_history_load(path, NULL);
    g_autoptr(GPtrArray) records = history ? bt_history_records(history) : NULL;
    g_autoptr(BtDetail) detail = records && records->len ? bt_detail_load(history) : NULL;

    return detail ? bt_detail_open_store(detail, history, project, NULL, NULL) : NULL;
}

static bool run_view(const BtInvocation *invocation, const BtView *view, const BtParams *params,
                     BtViewOutput *output)
{
    const char *history = bt_params_get(invocation->params, "history");
    const char *location = bt_cli_db_location(invocation);

    if (!history && bt_store_is_server(location)) {
        g_autoptr(BtRemote) remote = bt_remote_new(location, NULL);
        return remote && bt_remote_view(remote, view, params, output, NULL);
    }
    g_autoptr(BtStore) store = history ? open_history(history, bt_params_get(params, "project"))
                                       : bt_store_open(location, BT_STORE_READ, NULL);
    return store && bt_view_run(view, store, params, output, NULL);
}

json_t *bt_accept_findings(const BtInvocation *invocation, const BtDecision *decision)
{
    const char *const given[][2] = {{"project", decision->project},
                                    {"site", decision->site},
                                    {"name", decision->name},
                                    {"columns", "id,site,name,explanation,accepted"}};
    const BtView *view = bt_view_find("changes");
    g_autoptr(BtParams) params = bt_params_new("");
    g_autoptr(GString) text = g_string_new(NULL);
    BtViewOutput output = {append, text, "json"};

    bt_view_declare_params(view, params);
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (given[i][1])
            bt_params_add(params, given[i][0], given[i][1], NULL);
    }
    bool ok = run_view(invocation, view, params, &output);
    g_free(output.hint);
    return ok ? bt_json_parse(text->str, text->len, NULL) : NULL;
}

static bool has_changed(const json_t *before, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(before); i++) {
        const json_t *was = json_array_get(before, i);

        if (bt_equal(bt_json_text(was, "id"), bt_json_text(row, "id")))
            return !bt_equal(bt_json_text(was, "accepted"), bt_json_text(row, "accepted"));
    }
    return false;
}

void bt_accept_report(const BtDecision *decision, const json_t *before, const json_t *after)
{
    const char *state = decision->undo ? "no longer accepted" : "accepted";
    guint changed = 0;

    for (size_t i = 0; i < json_array_size(after); i++) {
        const json_t *row = json_array_get(after, i);

        if (!has_changed(before, row))
            continue;
        changed++;
        bt_note("%s in %s / %s: %s", state, bt_or(bt_json_text(row, "site"), ""),
                bt_or(bt_json_text(row, "name"), ""), bt_or(bt_json_text(row, "explanation"), ""));
    }
    if (!after)
        bt_note("what got worse at %s is %s", decision->commit, state);
    else if (changed == 0)
        bt_warn("nothing in 'buildtrend changes' has changed: it has no regression at %s, or that "
                "was %s already. The decision is kept for other metrics, branches and later builds",
                decision->commit, decision->undo ? "not accepted" : "accepted");
}
