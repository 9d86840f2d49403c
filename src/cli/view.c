#include "cli/view.h"

#include "base/file.h"

#include <unistd.h>

static const BtParamSpec flags[] = {BT_DB_FLAG, {NULL}};

static bool write_out(G_GNUC_UNUSED void *context, const void *bytes, size_t size, GError **error)
{
    return bt_file_write_all(STDOUT_FILENO, bytes, size, "to standard output", error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    g_autoptr(BtStore) store = bt_store_open(bt_cli_db_location(invocation), BT_STORE_READ, error);
    BtViewOutput output = {.write = write_out, .default_format = "table"};

    return store &&
           bt_view_run(bt_view_find(invocation->name), store, invocation->params, &output, error);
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
