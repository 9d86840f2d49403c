#include "cli/view.h"

#include "base/log.h"
#include "cli/output.h"
#include "cli/remote.h"

static const BtParamSpec flags[] = {BT_DB_OR_SERVER_FLAG, {NULL}};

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

static bool show(const BtInvocation *invocation, BtViewOutput *output, GError **error)
{
    const char *location = bt_cli_db_location(invocation);
    const BtView *view = bt_view_find(invocation->name);

    if (bt_store_is_server(location)) {
        g_autoptr(BtRemote) remote = bt_remote_new(location, error);
        return remote && bt_remote_view(remote, view, invocation->params, output, error);
    }
    g_autoptr(BtStore) store = bt_store_open(location, BT_STORE_READ, error);
    return store && bt_view_run(view, store, invocation->params, output, error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    BtViewOutput output = bt_view_standard_output();

    output.wants_hint = true;
    bool ok = show(invocation, &output, error);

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
