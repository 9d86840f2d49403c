#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "store/copy.h"

#include <string.h>

static bool run(BtInvocation *invocation, GError **error)
{
    const char *const *operands = invocation->operands;
    const char *path = bt_params_get(invocation->params, "out");

    if (!path && *operands)
        path = *operands++;
    if (!bt_nonempty(path) || *operands || bt_equal(path, "-"))
        return bt_fail(error, BT_ERROR_USAGE, "name one file to write");
    if (strstr(path, "://"))
        return bt_fail(error, BT_ERROR_USAGE,
                       "a backup is a file; for a URL use 'buildtrend copy'");

    g_autoptr(BtStore) store = bt_store_open(bt_cli_db_location(invocation), BT_STORE_READ, error);
    if (!store || !bt_store_backup(store, path, error))
        return false;
    bt_note("wrote %s", path);
    return true;
}

static const BtParamSpec flags[] = {
    BT_DB_FLAG,
    {"out", "FILE", "Same as the FILE argument"},
    {NULL},
};

const BtSubcommand bt_cmd_backup = {
    .name = "backup",
    .summary = "Copy an SQLite store to a file while it is in use",
    .operands = "FILE",
    .description = "FILE is a consistent snapshot, and replaces an existing file only once it is "
                   "complete. For PostgreSQL, use pg_dump or 'buildtrend copy'.",
    .examples = "buildtrend backup --db builds.db /backups/builds.db",
    .flags = flags,
    .run = run,
};
