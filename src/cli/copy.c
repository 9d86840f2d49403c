#include "store/copy.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"

#include <inttypes.h>

static bool run(BtInvocation *invocation, GError **error)
{
    const char *const *operands = invocation->operands;
    const char *db = bt_params_get(invocation->params, "db");
    const char *source = bt_params_get(invocation->params, "from");
    const char *target = bt_params_get(invocation->params, "to");
    bool named_twice = db && source;

    if (!source && !db && operands[0] && (target || operands[1]))
        source = *operands++;
    if (!target && *operands)
        target = *operands++;
    if (!bt_nonempty(target) || *operands || named_twice)
        return bt_fail(error, BT_ERROR_USAGE, "name one store to copy and one to copy it into");

    g_autoptr(BtStore) from =
        bt_store_open(source ? source : bt_cli_db_location(invocation), BT_STORE_READ, error);
    g_autoptr(BtStore) to = from ? bt_store_open(target, BT_STORE_WRITE, error) : NULL;
    int64_t builds;
    if (!to || !bt_store_copy(from, to, &builds, error))
        return false;
    bt_note("copied %" PRId64 " build%s", builds, builds == 1 ? "" : "s");
    return true;
}

static const BtParamSpec flags[] = {
    BT_DB_FLAG,
    {"from", "DB", "Same as the FROM argument, or --db"},
    {"to", "DB", "Same as the TO argument"},
    {NULL},
};

const BtSubcommand bt_cmd_copy = {
    .name = "copy",
    .summary = "Copy a whole store, between SQLite and PostgreSQL too",
    .operands = "[FROM] TO",
    .description = "FROM may be in use, and is copied as a consistent snapshot. TO must be empty, "
                   "and gets all of it or nothing. Ids are kept, so links still work.",
    .examples = "buildtrend copy builds.db postgresql://buildtrend@db.example.org/buildtrend\n"
                "buildtrend copy postgresql:///buildtrend builds.db",
    .flags = flags,
    .run = run,
};
