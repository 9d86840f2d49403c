#include "store/prune.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cli/commands.h"

#include <inttypes.h>

static bool run(BtInvocation *invocation, GError **error)
{
    const BtParams *params = invocation->params;
    int64_t days = BT_UNKNOWN;
    BtPruneOptions options = {
        .keep_builds = BT_UNKNOWN,
        .project = bt_params_get(params, "project"),
        .dry_run = bt_params_is_set(params, "dry-run"),
    };

    /* An unset variable in a script must not widen what is dropped. */
    for (const char *const *name = BT_CHOICES("keep-days", "keep-builds", "project"); *name;
         name++) {
        if (bt_params_is_empty(params, *name))
            return bt_fail(error, BT_ERROR_USAGE, "--%s is empty", *name);
    }
    if (!bt_params_get_int(params, "keep-days", 0, BT_MAX_TIME_MS / BT_DAY_MS, &days, error) ||
        !bt_params_get_int(params, "keep-builds", 0, INT64_MAX, &options.keep_builds, error))
        return false;
    if (!bt_known(days) && !bt_known(options.keep_builds))
        return bt_fail(error, BT_ERROR_USAGE,
                       "say what to keep, with --keep-days or --keep-builds");
    options.keep_since_ms = bt_known(days) ? bt_now_ms() - days * BT_DAY_MS : BT_UNKNOWN;

    g_autoptr(BtStore) store = bt_store_open(bt_cli_db_location(invocation), BT_STORE_READ, error);
    BtPruned pruned;
    if (!store || !bt_store_prune(store, &options, &pruned, error))
        return false;
    bt_note("%s %" PRId64 " build%s (commands: %" PRId64 ", tests: %" PRId64 ")",
            options.dry_run ? "would prune" : "pruned", pruned.builds,
            pruned.builds == 1 ? "" : "s", pruned.commands, pruned.tests);
    return true;
}

static const BtParamSpec flags[] = {
    BT_DB_FLAG,
    {"keep-days", "N", "Keep the detail of builds that started in the last N days"},
    {"keep-builds", "N", "Keep the detail of each job's newest N builds"},
    {"project", "NAME", "Prune only this project"},
    {"dry-run", NULL, "Show how much would be deleted, and change nothing"},
    {NULL},
};

const BtSubcommand bt_cmd_prune = {
    .name = "prune",
    .summary = "Drop the detail of old builds, and free its space",
    .description =
        "Commands, tests, diagnostics, files and logs are deleted. Every build stays, with its "
        "totals, sections and targets. With both rules, a build is kept if either keeps "
        "it.\n"
        "Servers may keep running; their writes wait until it is done.",
    .examples = "buildtrend prune --keep-days 90 --keep-builds 20\n"
                "buildtrend prune --project demo --keep-builds 100 --dry-run",
    .flags = flags,
    .run = run,
};
