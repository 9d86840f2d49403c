#include "cli/view.h"

#include "base/log.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "detail/files.h"
#include "detail/loading.h"
#include "views/run.h"
#include "views/views.h"

static const BtParamSpec flags[] = {BT_DB_OR_SERVER_FLAG, BT_HISTORY_FLAG, {NULL}};

static bool write_out(G_GNUC_UNUSED void *context, const void *bytes, size_t size, GError **error)
{
    /* Failing stops the view, whose rows nobody reads any more. */
    return bt_output_is_closed() ? bt_fail(error, BT_ERROR_UNAVAILABLE, "standard output is closed")
                                 : bt_output_write(bytes, size, error);
}

BtViewOutput bt_view_standard_output(void)
{
    return (BtViewOutput){.write = write_out, .default_format = "table"};
}

static BtStore *open_history(const char *path, const char *project, GError **error)
{
    g_autoptr(BtHistory) history = bt_history_load(path, error);
    g_autoptr(BtDetail) detail = history ? bt_detail_load(history) : NULL;

    return history ? bt_detail_open_store(detail, history, project, NULL, error) : NULL;
}

bool bt_cli_run_view(const BtInvocation *invocation, const BtView *view, const BtParams *params,
                     BtViewOutput *output, GError **error)
{
    const char *history = bt_params_get(invocation->params, "history");
    const char *location = bt_cli_db_location(invocation);

    if (history && bt_params_get(invocation->params, "db"))
        return bt_fail(error, BT_ERROR_USAGE, "give --db or --history, not both");
    if (!history && bt_store_is_server(location)) {
        g_autoptr(BtRemote) remote = bt_remote_new(location, error);
        return remote && bt_remote_view(remote, view, params, output, error);
    }
    g_autoptr(BtStore) store = history
                                   ? open_history(history, bt_params_get(params, "project"), error)
                                   : bt_store_open(location, BT_STORE_READ, error);
    return store && bt_view_run(view, store, params, output, error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    BtViewOutput output = bt_view_standard_output();

    output.wants_hint = true;
    bool ok = bt_cli_run_view(invocation, bt_view_find(invocation->name), invocation->params,
                              &output, error);

    if (output.hint)
        bt_note("buildtrend: %s", output.hint);
    g_free(output.hint);
    if (bt_output_is_closed())
        g_clear_error(error);
    return ok || bt_output_is_closed();
}

BtSubcommand *bt_view_subcommand_new(const BtView *view)
{
    BtSubcommand *subcommand = g_new(BtSubcommand, 1);
    GString *description = g_string_new("Columns:");
    g_autofree BtColumn *columns = bt_view_columns(view);

    for (const BtColumn *column = columns; column->name; column++)
        g_string_append_printf(description, " %s%c", column->name, column[1].name ? ',' : '.');
    *subcommand = (BtSubcommand){
        .name = view->name,
        .summary = view->summary,
        .description = g_string_free(description, false),
        .examples = view->examples,
        .flags = flags,
        .run = run,
    };
    return subcommand;
}
