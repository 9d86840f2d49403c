#include "base/text.h"
#include "cli/accept_report.h"
#include "cli/commands.h"
#include "cli/decide.h"
#include "detail/checkout.h"
#include "detail/files.h"
#include "detail/loading.h"
#include "formats/git.h"
#include "model/trailer.h"
#include "store/acceptances.h"

static BtDecision *with_commit(BtDecision decision, const char *commit)
{
    decision.commit = commit;
    return bt_decision_copy(&decision);
}

/* The checkout knows the commits that a history does not. */
static BtDecision *resolve_in_history(const char *path, BtDecision given, GError **error)
{
    g_autofree char *in_git = bt_git_resolve(".", given.commit);
    g_autoptr(BtHistory) history = bt_history_load(path, error);
    g_autoptr(BtDetail) detail = history ? bt_detail_load(history) : NULL;
    g_autoptr(BtStore) store =
        history ? bt_detail_open_store(detail, history, given.project, NULL, error) : NULL;
    g_autoptr(GPtrArray) jobs =
        store ? bt_store_find_jobs(store, &(BtBuildFilter){0}, error) : NULL;

    if (!jobs)
        return NULL;
    if (jobs->len == 0) {
        if (!in_git)
            bt_fail(error, BT_ERROR_NOT_FOUND,
                    "%s has no builds, and no checkout here has exactly one commit '%s'", path,
                    given.commit);
        return in_git ? with_commit(given, in_git) : NULL;
    }
    BtDecision *found = bt_store_resolve_acceptance(store, &given, in_git ? NULL : error);
    if (found || !in_git)
        return found;
    /* So that the job is still validated. */
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    BtRevision revision = BT_REVISION_INIT;
    given.commit = revision.sha = in_git;
    return bt_sink_finish(sink, sink->revision(sink, given.project, &revision, error), error)
               ? bt_store_resolve_acceptance(store, &given, error)
               : NULL;
}

/* A server resolves the commit itself. */
static BtDecision *resolve(const BtInvocation *invocation, const BtDecision *given, GError **error)
{
    const char *history = bt_params_get(invocation->params, "history");
    const char *location = bt_cli_db_location(invocation);

    if (history)
        return resolve_in_history(history, *given, error);
    if (bt_store_is_server(location))
        return bt_decision_copy(given);
    g_autoptr(BtStore) store = bt_store_open(location, BT_STORE_READ, error);
    return store ? bt_store_resolve_acceptance(store, given, error) : NULL;
}

static bool run(BtInvocation *invocation, GError **error)
{
    const BtParams *params = invocation->params;
    const char *commit = bt_nonempty(bt_params_get(params, "commit"));
    bool is_hash = !commit || !commit[strspn(commit, "0123456789abcdefABCDEF")];
    g_autofree char *named = is_hash ? NULL : bt_git_resolve(".", commit);
    const BtDecision given = {
        .kind = BT_DECISION_ACCEPT,
        .project = bt_nonempty(bt_params_get(params, "project")),
        .site = bt_nonempty(bt_params_get(params, "site")),
        .name = bt_nonempty(bt_params_get(params, "name")),
        .commit = bt_or(named, commit),
        .note = bt_nonempty(bt_params_get(params, "note")),
        .undo = bt_params_is_set(params, "undo"),
    };

    if (!given.commit)
        return bt_fail(error, BT_ERROR_USAGE, "give the regression's commit with --commit");
    g_autofree BtDecision *decision = resolve(invocation, &given, error);
    g_autoptr(json_t) before = decision ? bt_accept_findings(invocation, decision) : NULL;
    if (!decision || !bt_cli_decide(invocation, decision, error))
        return false;
    g_autoptr(json_t) after = before ? bt_accept_findings(invocation, decision) : NULL;
    bt_accept_report(decision, before, after);
    return true;
}

const BtSubcommand bt_cmd_accept = {
    .name = "accept",
    .summary = "Mark a regression as intended",
    .description =
        "The commit's regressions are no longer listed as current, appear in no feed and do not "
        "fail check. They stay on the chart. Later regressions and budgets still count. The commit "
        "trailer '" BT_ACCEPT_TRAILER ": why' does the same.\n"
        "For a history that a pipeline keeps, give --history " BT_DECISIONS_FILE " at the top of "
        "the checkout, and commit that file.",
    .examples = "buildtrend accept --commit 3f9a2c1 --note 'The new solver needs Eigen'\n"
                "buildtrend accept --commit 3f9a2c1 --name gcc_13 --undo\n"
                "buildtrend accept --history " BT_DECISIONS_FILE " --commit 3f9a2c1",
    .flags =
        (const BtParamSpec[]){
            {"commit", "SHA",
             "Any commit in the regression's range: the start of its hash, or a name such as HEAD"},
            {"note", "TEXT", "Why it is intended"},
            {"site", "SITE", "Only for the jobs of this site"},
            {"name", "NAME", "Only for the jobs of this name"},
            {"project", "PROJECT", "The project, if several have the commit"},
            {"undo", NULL, "Undo an acceptance, even one made by a commit trailer"},
            BT_DB_OR_SERVER_FLAG,
            BT_DECIDE_HISTORY_FLAG,
            {NULL},
        },
    .run = run,
};
