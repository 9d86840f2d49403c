#include "views/check/check.h"

#include "analysis/changes.h"
#include "analysis/includes/added.h"
#include "views/baseline.h"
#include "views/build_work.h"
#include "views/changes/accepted.h"
#include "views/changes/cells.h"
#include "views/changes/load.h"
#include "views/header_costs.h"

/* New work is to be expected, so it fails a check only from this share of the build on. Work that
 * cannot be compared makes it unclear from the same. */
#define LEAST_ADDED_SHARE 0.05
#define LEAST_ADDED_SECONDS 0.5
/* With too few builds to know the noise, less than this is not even unclear. */
#define LEAST_UNCERTAIN_RATIO 1.25

static void clear_overrun(void *excess)
{
    g_free(((BtBudgetOverrun *)excess)->key);
}

void bt_check_free(BtCheck *check)
{
    bt_build_free(check->build);
    g_free(check->branch);
    g_free(check->base_commit);
    g_free(check->kept_commit);
    g_free(check->accepted);
    bt_findings_free(check->findings);
    g_clear_pointer(&check->includes, g_array_unref);
    g_array_unref(check->overruns);
    g_free(check);
}

static const BtFinding *finding_at(const BtCheck *check, guint index)
{
    return &g_array_index(check->findings->findings, BtFinding, index);
}

static bool adds_much(const BtCheck *check)
{
    double added = 0, whole = check->level;

    for (guint i = 0; i < check->findings->findings->len; i++) {
        const BtFinding *it = finding_at(check, i);
        if (it->cause == BT_CAUSE_ADDED || it->cause == BT_CAUSE_REMOVED)
            added += bt_delta(it->before, it->after);
        whole = it->cause == BT_CAUSE_ADDED && it->kind == BT_STEP_BUILD ? it->before : whole;
    }
    return added >= fmax(LEAST_ADDED_SECONDS, LEAST_ADDED_SHARE * whole);
}

const char *bt_check_acceptance(const BtCheck *check, const BtFinding *finding)
{
    return bt_is_worse(finding, check->metric) ? check->accepted : NULL;
}

static bool is_regression(const BtCheck *check, const BtFinding *finding)
{
    bool is_ours =
        finding->cause == BT_CAUSE_ADDED ? adds_much(check) : finding->cause < BT_CAUSE_ADDED;

    return is_ours && !finding->uncertain && bt_is_worse(finding, check->metric);
}

bool bt_finding_fails_check(const BtCheck *check, const BtFinding *finding)
{
    return !check->accepted && is_regression(check, finding);
}

static bool has_regression(const BtCheck *check)
{
    for (guint i = 0; i < check->findings->findings->len; i++) {
        if (is_regression(check, finding_at(check, i)))
            return true;
    }
    return false;
}

static bool is_unclear(const BtCheck *check)
{
    if (check->base_pruned || check->uncompared > 0)
        return true;
    for (guint i = 0; i < check->findings->findings->len; i++) {
        const BtFinding *it = finding_at(check, i);
        bool doubtful =
            it->uncertain
                ? it->measured || (it->cause != BT_CAUSE_MACHINE && it->kind == BT_STEP_BUILD &&
                                   it->after > LEAST_UNCERTAIN_RATIO * it->before)
                : it->cause == BT_CAUSE_UNKNOWN || it->cause == BT_CAUSE_PARALLELISM;
        if (doubtful && bt_is_worse(it, check->metric))
            return true;
    }
    return false;
}

bool bt_check_failed(const BtCheck *check)
{
    return (has_regression(check) && !check->accepted) || check->overruns->len > 0;
}

const char *bt_check_verdict(const BtCheck *check)
{
    if (check->build->failed)
        return "failed";
    if (bt_check_failed(check))
        return has_regression(check) && !check->accepted ? "regression" : "over budget";
    if (check->series == 0)
        return "too little history";
    for (guint i = 0; i < check->findings->findings->len; i++) {
        if (bt_check_acceptance(check, finding_at(check, i)) &&
            (has_regression(check) || is_unclear(check)))
            return "accepted";
    }
    return is_unclear(check) || check->build->lost_records ? "unclear" : "passed";
}

static bool find_includes(BtCheck *check, BtStore *own, const BtColumnSource *base, GError **error)
{
    g_auto(BtBuildWork) before = {0}, after = {0};
    guint passed = 0;

    while (passed + 1 < base->build_count && base->builds[passed]->failed)
        passed++;
    if (!bt_build_work_load(&after, own, check->build, error) ||
        (after.work.evidence &&
         !bt_build_work_load(&before, base->store, base->builds[passed], error)))
        return false;
    if (!before.work.evidence)
        return true;
    g_autoptr(GHashTable) lines = bt_find_new_lines(before.work.evidence, after.work.evidence);
    if (g_hash_table_size(lines) == 0)
        return true;
    g_autoptr(BtHeaderCosts) costs = bt_load_header_costs(own, check->build, &after.work, error);
    if (costs)
        check->includes = bt_cost_new_lines(lines, &before.work, costs);
    return costs != NULL;
}

static bool compare(BtCheck *check, GArray *sources, guint later, BtCommits *commits,
                    GError **error)
{
    g_autoptr(BtJobHistory) history =
        bt_load_columns(sources, later, check->metric, commits, error);

    if (!history)
        return false;
    g_auto(BtDifference) difference = bt_find_difference(history, false);
    check->series = difference.series;
    check->base_pruned = difference.base_pruned;
    if (difference.base_pruned && !history->column[difference.base].pruned)
        check->kept_commit =
            g_strdup(g_array_index(sources, BtColumnSource, difference.base).builds[0]->commit);
    if (difference.uncompared_seconds >=
        fmax(LEAST_ADDED_SECONDS, LEAST_ADDED_SHARE * check->build->seconds))
        check->uncompared = difference.uncompared;
    if (check->series == 0)
        return true;
    bt_findings_free(check->findings);
    check->findings = g_steal_pointer(&difference.findings);
    check->partial = difference.comparable->partial[history->columns - 1];
    check->level = difference.before;
    check->value =
        isnan(check->level) ? NAN : bt_step_value(history, BT_STEP_BUILD, 0, history->columns - 1);
    check->runner = MAX(difference.machine, 1);
    return true;
}

static bool compare_with_job(BtStore *history, BtStore *own, const BtJob *job, BtCheck *check,
                             const char *fork_commit, GError **error)
{
    g_autoptr(BtCommits) commits = bt_commits_new();
    g_autoptr(BtJob) own_job = bt_store_job_of(own, check->build, error);
    g_autoptr(BtBranchHistory) branch_history =
        own_job ? bt_branch_history_load_for(history, job, check->build, error) : NULL;
    BtBuild build = *check->build;
    guint later;

    if (!branch_history || !bt_commits_add_store(commits, history, job, error) ||
        (own != history && !bt_commits_add_store(commits, own, own_job, error)))
        return false;
    check->branch = g_strdup(branch_history->branch);
    build.id = own == history ? build.id : BT_UNKNOWN;
    guint length = bt_baseline_length(commits, branch_history, &build, &check->at_fork);
    if (!check->at_fork && fork_commit)
        length = bt_baseline_length(commits, branch_history,
                                    &(BtBuild){.commit = (char *)fork_commit}, &check->at_fork);

    g_autoptr(GArray) sources =
        bt_baseline_columns(history, branch_history, length, &build, &later);
    check->builds = sources->len;
    if (sources->len == 0)
        return true;
    BtColumnSource base = g_array_index(sources, BtColumnSource, sources->len - 1);
    check->base_commit = g_strdup(base.builds[0]->commit);
    g_array_append_vals(sources, &(BtColumnSource){own, &check->build, 1}, 1);
    later += bt_prepend_own_branch(sources, history, branch_history, &build);
    return build.failed || (compare(check, sources, later, commits, error) &&
                            bt_find_acceptance(history, job, branch_history, length, own,
                                               check->build, &check->accepted, error) &&
                            find_includes(check, own, &base, error));
}

BtCheck *bt_check_build(BtStore *history, BtStore *own, BtBuild *build, const char *metric,
                        const char *fork_commit, GError **error)
{
    BtCheck *check = g_new(BtCheck, 1);
    BtBuildFilter names = {.project = build->project, .site = build->site, .name = build->name};
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(history, &names, error);

    *check = (BtCheck){.build = build,
                       .metric = metric,
                       .level = NAN,
                       .value = NAN,
                       .runner = 1,
                       .findings = bt_findings_new(),
                       .overruns = g_array_new(false, false, sizeof(BtBudgetOverrun))};
    g_array_set_clear_func(check->overruns, clear_overrun);
    if (jobs && (jobs->len == 0 ||
                 compare_with_job(history, own, jobs->pdata[0], check, fork_commit, error)))
        return check;
    bt_check_free(check);
    return NULL;
}
