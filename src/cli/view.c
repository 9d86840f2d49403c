#include "cli/view.h"

#include "base/file.h"
#include "cli/remote.h"

#include <unistd.h>

static const BtParamSpec flags[] = {BT_DB_FLAG, {NULL}};

static bool write_out(G_GNUC_UNUSED void *context, const void *bytes, size_t size, GError **error)
{
    return bt_file_write_all(STDOUT_FILENO, bytes, size, "to standard output", error);
}

BtViewOutput bt_view_standard_output(void)
{
    return (BtViewOutput){.write = write_out, .default_format = "table"};
}

static bool run(BtInvocation *invocation, GError **error)
{
    const char *location = bt_cli_db_location(invocation);
    const BtView *view = bt_view_find(invocation->name);
    BtViewOutput output = bt_view_standard_output();

    if (bt_store_is_server(location)) {
        g_autoptr(BtRemote) remote = bt_remote_new(location, error);
        return remote && bt_remote_view(remote, view, invocation->params, &output, error);
    }
    g_autoptr(BtStore) store = bt_store_open(location, BT_STORE_READ, error);
    return store && bt_view_run(view, store, invocation->params, &output, error);
}

BtSubcommand *bt_view_subcommand_new(const BtView *view)
{
    BtSubcommand *subcommand = g_new(BtSubcommand, 1);
    GString *description = g_string_new("Columns:");

    for (const BtColumn *column = view->columns; column->name; column++)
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
