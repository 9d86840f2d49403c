#include "analysis/changes.h"
#include "base/text.h"
#include "views/baseline.h"
#include "views/changes/load.h"
#include "views/choice.h"
#include "views/compare/rows.h"
#include "views/metric.h"

#include <string.h>

enum { FEWEST_DIGITS = 4 }; /* of a commit, as in git */

static const BtParamSpec params[] = {
    {"base", "ID",
     "The build to compare with, or a commit of the same job (default: the one before, or the fork "
     "point's)"},
    {"step", "STEP", "Break the difference down by these steps only", bt_step_kind_names, true},
    {"within", "KEY", "Break down this section or target, not the build"},
    {"nested", NULL, "Give the sections of every depth"},
    BT_METRIC_PARAM,
    {NULL},
};

static bool verify_metric(const BtViewCall *call, const BtBuild *build, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        bt_store_find_jobs(call->store, &(BtBuildFilter){.job_id = build->job_id}, error);

    return jobs && bt_verify_metric(&(BtMetricSearch){call, jobs, BT_CHOICES(NULL)},
                                    bt_params_get(call->params, "metric"), error);
}

static bool compare(const BtViewCall *call, const GArray *sources, guint aside, BtCommits *commits,
                    GError **error)
{
    const BtBuild *base = g_array_index(sources, BtColumnSource, sources->len - 2).builds[0];
    const BtBuild *build = g_array_index(sources, BtColumnSource, sources->len - 1).builds[0];
    const char *metric = bt_or(bt_params_get(call->params, "metric"), "seconds");
    const char *within = bt_params_get(call->params, "within");
    BtWanted steps = bt_params_get_all(call->params, "step");
    g_autofree char *pruned = bt_note_pruned(base, build);

    if (pruned && !bt_is_wanted(steps, "build") && !bt_is_wanted(steps, "section") &&
        !bt_is_wanted(steps, "target"))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "%s", pruned);
    g_autoptr(BtJobHistory) history = bt_load_columns(sources, aside, metric, commits, error);
    if (!history)
        return false;
    g_auto(BtDifference) difference = bt_find_difference(history, true);
    if (bt_write_comparison(call, &difference, metric, base, build) > 0)
        return true;
    if (!verify_metric(call, build, error))
        return false;
    if (within)
        return bt_fail(error, BT_ERROR_NOT_FOUND,
                       "neither build has steps in a section or target '%s'", within);
    return bt_fail(error, BT_ERROR_NOT_FOUND, "no step of either build has the metric '%s'",
                   metric);
}

/* A commit may begin with digits alone, so a number that is no build's is tried as one. */
static BtBuild *choose_base(const BtViewCall *call, const BtBuild *build, const char *wanted,
                            GError **error)
{
    int64_t id;

    if (bt_parse_int(wanted, &id) && id > 0) {
        bool may_be_commit = strlen(wanted) >= BT_DIGITS_IN_PROSE;
        BtBuild *base = bt_choose_build_by(call->store, (BtBuildFilter){.id = id},
                                           may_be_commit ? NULL : error);
        if (base || !may_be_commit)
            return base;
    } else if (strlen(wanted) < FEWEST_DIGITS) {
        bt_fail(error, BT_ERROR_USAGE,
                "the base is a build's id, or at least %d digits of a commit; not '%s'",
                FEWEST_DIGITS, wanted);
        return NULL;
    }
    return bt_choose_build_by(call->store,
                              (BtBuildFilter){.job_id = build->job_id, .commit = wanted}, error);
}

/* The builds before the base show the noise, and what a cached file takes when it is compiled. */
static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    const char *wanted = bt_params_get(call->params, "base");
    g_autoptr(BtBuild) named = build && wanted ? choose_base(call, build, wanted, error) : NULL;

    if (!build || (wanted && !named))
        return false;
    const BtBuild *newer = named ? named : build;
    g_autoptr(BtCommits) commits = bt_commits_new();
    g_autoptr(BtJob) job = bt_store_job_of(call->store, newer, error);
    g_autoptr(BtBranchHistory) branch_history =
        job ? bt_branch_history_load_for(call->store, job, newer, error) : NULL;
    bool at_fork;
    guint later;

    /* A job that is built only on a branch has no fork point. */
    if (branch_history && branch_history->points->len == 0 && newer->branch) {
        bt_branch_history_free(branch_history);
        branch_history = bt_branch_history_load_on(call->store, job, newer->branch, newer, error);
    }
    if (!branch_history || !bt_commits_add_store(commits, call->store, job, error))
        return false;
    guint length = bt_baseline_length(commits, branch_history, newer, &at_fork);
    g_autoptr(GArray) sources =
        bt_baseline_columns(call->store, branch_history, length, newer, &later);
    g_array_remove_range(sources, 0, later);
    if (named)
        g_array_append_vals(sources, &(BtColumnSource){call->store, &named, 1}, 1);
    if (sources->len == 0)
        return bt_fail(error, BT_ERROR_NOT_FOUND,
                       "there is no earlier build to compare with; name one as the base");

    BtColumnSource *base = &g_array_index(sources, BtColumnSource, sources->len - 1);
    while (!named && base->builds[0]->failed)
        base->builds++;
    base->build_count = 1;
    g_array_append_vals(sources, &(BtColumnSource){call->store, &build, 1}, 1);
    return compare(call, sources,
                   bt_prepend_own_branch(sources, call->store, branch_history, build), commits,
                   error);
}

const BtView bt_view_compare = {
    .name = "compare",
    .summary = "Break the difference between two builds down, with causes",
    .examples = "buildtrend compare --commit 3f9a2c1 --step target --limit 10\n"
                "buildtrend compare --base 41 --build 42 --within core",
    .params = params,
    .columns = bt_comparison_columns,
    .run = run,
};
