#include "forge/collect.h"
#include "base/text.h"
#include "cli/commands.h"

enum { DEFAULT_CATCH_UP = 20, MOST_PIPELINES = 100000 };

static bool run_collect(BtInvocation *invocation, GError **error)
{
    const BtParams *params = invocation->params;
    const char *name = invocation->operands[0], *path = bt_params_get(params, "history");
    bool for_check = bt_params_is_set(params, "for-check");
    int64_t catch_up = for_check ? 0 : DEFAULT_CATCH_UP, backfill = 0;

    if (invocation->operands[1])
        return bt_fail(error, BT_ERROR_USAGE, "name one forge, and the file with --history");
    if (!path)
        return bt_fail(error, BT_ERROR_USAGE, "give the file to write with --history");
    if (!bt_params_get_int(params, "catch-up", 0, MOST_PIPELINES, &catch_up, error) ||
        !bt_params_get_int(params, "backfill", 0, MOST_PIPELINES, &backfill, error))
        return false;

    g_autofree char *base_name = g_path_get_basename(path);
    const char *relative = g_path_is_absolute(path)       ? base_name
                           : g_str_has_prefix(path, "./") ? path + 2
                                                          : path;
    const BtForgeOptions forge_options = {
        .history_job = bt_params_get(params, "history-job"),
        .history_name = bt_or(bt_params_get(params, "history-name"), relative),
        .history_artifact = bt_params_get(params, "history-artifact"),
        .timings_name = bt_or(bt_params_get(params, "timings"), "timings.json"),
        .site_url = bt_params_get(params, "site-url"),
        .ca_file = bt_params_get(params, "ca-file"),
        .for_check = for_check,
        .start_empty = bt_params_is_set(params, "start-empty"),
        .delete_old_copies = bt_params_is_set(params, "delete-old-copies"),
        .other_projects = bt_params_is_set(params, "other-projects"),
        .no_package = bt_params_is_set(params, "no-package"),
    };
    BtForge *forge =
        (bt_equal(name, "gitlab") ? bt_gitlab_new : bt_github_new)(&forge_options, error);
    if (!forge)
        return false;

    const BtCollectOptions options = {path, (int)catch_up, (int)backfill,
                                      bt_params_is_set(params, "start-empty"), for_check};
    g_autofree char *detail = bt_detail_path(path);
    bool ok = bt_params_is_set(params, "keep-detail")
                  ? !forge->keep_detail || forge->keep_detail(forge, detail, error)
                  : bt_collect(forge, &options, error);
    forge->free(forge);
    return ok;
}

const BtSubcommand bt_cmd_collect = {
    .name = "collect",
    .summary = "Gather a pipeline's timings and the earlier history from the forge",
    .operands = "gitlab|github",
    .description =
        "Run it in the last job of a pipeline. It merges every copy of the history that it can "
        "read, this pipeline's timings, and those of recent pipelines that were missed. If no copy "
        "can be read while one may exist, it writes nothing and fails.\n"
        "It reads the forge's own variables. The token is $GITLAB_TOKEN, else $CI_JOB_TOKEN; or "
        "$GITHUB_TOKEN.",
    .examples = "buildtrend collect gitlab --history history.jsonl\n"
                "buildtrend collect github --history history.jsonl --backfill 200",
    .flags =
        (const BtParamSpec[]){
            {"history", "FILE", "The history to write; its existing records are kept"},
            {"backfill", "N", "Also make records from the logs or steps of the last N pipelines"},
            {"catch-up", "N", "Look for missed timings in the last N pipelines (default: 20)"},
            {"start-empty", NULL, "Continue even if no copy of the history can be read"},
            {"for-check", NULL, "For a check: need no history, keep no copy, do not catch up"},
            {"timings", "PATH", "The timings file in a job's artifacts (default: timings.json)"},
            {"history-name", "PATH", "The history in the artifacts (default: as --history)"},
            {"site-url", "URL", "The published site (default on GitLab: $CI_PAGES_URL)"},
            {"ca-file", "FILE", "An additional certificate authority to trust"},
            {"history-job", "NAME", "GitLab: the job that keeps the history (default: this one)"},
            {"other-projects", NULL, "GitLab: follow triggers into other projects too"},
            {"no-package", NULL, "GitLab: keep no copy in the package registry"},
            {"keep-detail", NULL, "GitLab: after `pages`, only add the detail file to that copy"},
            {"history-artifact", "NAME", "GitHub: the artifact that keeps the history"},
            {"delete-old-copies", NULL,
             "GitHub: delete the artifacts that were read, except the newest"},
            {NULL},
        },
    .run = run_collect,
};
