#include "base/each.h"
#include "base/text.h"
#include "store/samples.h"
#include "views/choice.h"
#include "views/header_trend.h"
#include "views/metric.h"
#include "views/table.h"

static const BtParamSpec params[] = {
    {"step", "STEP", "What to follow (default: whatever has the key)", bt_step_kind_names},
    {"key", "KEY", "The step's key, as listed by commands, tests and so on"},
    BT_METRIC_PARAM,
    {"every-job", NULL, "Follow it in every job of the project, one after the other"},
    {"own-branch", NULL, "Follow it on the chosen build's branch, and not on the default one"},
    {"failures", NULL, "Also give the builds in which it failed, with no value"},
    {"gaps", NULL, "Also give the later commits that lack it, with no value"},
    {NULL},
};

static const BtColumn columns[] = {
    {"build", BT_COLUMN_NUMBER, BT_BRIEF},
    {"commit", BT_COLUMN_COMMIT, BT_BRIEF | BT_MATCHED},
    {"start", BT_COLUMN_TIME, BT_BRIEF},
    {"value", BT_COLUMN_AMOUNT, BT_BRIEF},
    {"subject", BT_COLUMN_TEXT, BT_BRIEF},
    {"site", BT_COLUMN_TEXT},
    {"name", BT_COLUMN_TEXT},
    {"basis", BT_COLUMN_TEXT},
    {"failed", BT_COLUMN_BOOLEAN},
    {"branch", BT_COLUMN_TEXT},
    {NULL},
};

/* To estimate a header's series, each build's whole include graph is walked. The chosen job may
 * take this many commands, and the others as many between them. */
enum { MOST_COMMANDS_ESTIMATED = 25000 };

typedef struct {
    const BtViewCall *call;
    const BtBuild *build;
    const char *step, *key, *metric;
    BtStepKind kind;
    const BtBranchHistory *branch_history; /* the chosen job's */
    bool is_known;                         /* the chosen job has the step */
    bool found, estimated, is_cut;
} Trend;

/* Finds the kind of step that has the key, among those that `step` allows. A key that is not stored
 * may still be a header that the compiles read, or a stage of a CTest build. */
static bool find_kind(Trend *trend, GError **error)
{
    const char *step = trend->step;

    trend->is_known = bt_equal(step, "build") || (!step && !trend->key);
    if (!trend->is_known && !trend->key)
        return bt_fail(error, BT_ERROR_USAGE, "a %s's trend needs its key", step);
    while (!trend->is_known && bt_step_kind_names[++trend->kind]) {
        if ((!step || bt_equal(step, bt_step_kind_names[trend->kind])) &&
            !bt_store_has_step(trend->call->store, trend->build->job_id, trend->kind, trend->key,
                               &trend->is_known, error))
            return false;
    }
    if (!trend->is_known)
        trend->kind = bt_equal(step, "section") ? BT_STEP_SECTION : BT_STEP_HEADER;
    return true;
}

static bool fail_unknown(const Trend *trend, GError **error)
{
    return bt_fail(error, BT_ERROR_NOT_FOUND,
                   "the job '%s' on '%s' has no %s '%s'; give the whole key, which a "
                   "view's 'match' finds from a part",
                   trend->build->name, trend->build->site, bt_or(trend->step, "step"), trend->key);
}

static void add_row(const Trend *trend, const BtBuild *it, double value, const char *basis,
                    bool failed)
{
    bt_table_add(trend->call->table,
                 BT_VALUES(bt_int(it->id), bt_text(it->commit), bt_int(it->start_ms),
                           bt_real(value), bt_text(it->subject), bt_text(it->site),
                           bt_text(it->name), bt_text(basis), bt_int(failed),
                           bt_text(bt_branch_history_other_branch(trend->branch_history))));
}

/* Of the BtSample from `first` on, by their build's id. */
static GHashTable *by_build(const GArray *samples, guint first)
{
    GHashTable *table = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = first; i < samples->len; i++) {
        BtSample *sample = &g_array_index(samples, BtSample, i);
        g_hash_table_insert(table, &sample->build_id, sample);
    }
    return table;
}

/* Each commit's newest value, and its failures. The samples from `stored` on are estimates. */
static void add_points(Trend *trend, const BtBranchHistory *branch_history, const GArray *samples,
                       guint stored, const GArray *failures)
{
    g_autoptr(GArray) values = bt_branch_history_values(branch_history, samples);
    g_autoptr(GHashTable) estimates = by_build(samples, stored);
    g_autoptr(GHashTable) failed = by_build(failures, 0);
    bool with_gaps = bt_params_is_set(trend->call->params, "gaps");
    guint next = 0, failed_count = 0;

    BT_EACH (BtPoint, point, branch_history->points) {
        guint rows_before = next + failed_count;

        for (guint i = point->builds->len; i-- > 0;) {
            const BtBuild *it = point->builds->pdata[i];

            if (g_hash_table_contains(failed, &it->id)) {
                add_row(trend, it, NAN, NULL, true);
                failed_count++;
            }
            if (next == values->len || g_array_index(values, BtPointValue, next).build != it)
                continue;
            bool estimated = g_hash_table_contains(estimates, &it->id);
            trend->estimated |= estimated;
            add_row(trend, it, g_array_index(values, BtPointValue, next++).value,
                    estimated ? "estimated" : "measured", false);
        }
        if (with_gaps && rows_before > 0 && rows_before == next + failed_count)
            add_row(trend, point->builds->pdata[0], NAN, NULL, false);
    }
}

static bool add_job(Trend *trend, const BtJob *job, int64_t most_commands, GError **error)
{
    BtStore *store = trend->call->store;
    bool is_header = trend->kind == BT_STEP_HEADER;
    g_autoptr(GArray) samples =
        bt_store_find_samples(store, job->id, trend->kind, trend->key, trend->metric, error);
    g_autoptr(GArray) failures =
        samples && bt_params_is_set(trend->call->params, "failures")
            ? bt_store_find_failures(store, job->id, trend->kind, trend->key, error)
            : g_array_new(false, false, sizeof(BtSample));

    if (!samples || !failures)
        return false;
    if (samples->len + failures->len == 0 && !is_header)
        return true;
    guint stored = samples->len;
    BtHeaderSeries series = {trend->key, trend->metric, most_commands, samples};
    bool is_own = job->id == trend->build->job_id;
    g_autoptr(BtBranchHistory) other =
        is_own ? NULL
               : bt_choose_branch_history_on(trend->call, job, trend->build,
                                             bt_branch_history_other_branch(trend->branch_history),
                                             error);
    const BtBranchHistory *branch_history = is_own ? trend->branch_history : other;
    if (!branch_history ||
        (is_header && !bt_estimate_header_series(store, branch_history, &series, error)))
        return false;
    trend->is_known |= series.is_read;
    trend->is_cut |= series.is_cut;
    trend->found |= samples->len + failures->len > 0;
    add_points(trend, branch_history, samples, stored, failures);
    return true;
}

/* The chosen build selects the job. */
static bool run(const BtViewCall *call, GError **error)
{
    const char *metric = bt_params_get(call->params, "metric");
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    Trend trend = {call,
                   build,
                   bt_params_get(call->params, "step"),
                   bt_params_get(call->params, "key"),
                   bt_or(metric, "seconds"),
                   BT_STEP_BUILD};

    if (!build || !find_kind(&trend, error))
        return false;
    bt_table_set_step(call->table, trend.kind);
    if (!trend.is_known && trend.step && !bt_equal(trend.step, bt_step_kind_names[trend.kind]))
        return fail_unknown(&trend, error);
    g_autoptr(BtJob) own = bt_store_job_of(call->store, build, error);
    g_autoptr(BtBranchHistory) branch_history =
        own ? bt_choose_branch_history(call, own, build,
                                       bt_params_is_set(call->params, "own-branch"), error)
            : NULL;
    if (!branch_history)
        return false;
    trend.branch_history = branch_history;
    BtBuildFilter filter = {.project = build->project};
    if (!bt_params_is_set(call->params, "every-job"))
        filter.job_id = build->job_id;
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(call->store, &filter, error);
    if (!jobs)
        return false;
    BT_EACH_POINTER (const BtJob, job, jobs) {
        guint sharers = job->id == build->job_id ? 1 : MAX(jobs->len, 2) - 1;
        if (!add_job(&trend, job, MOST_COMMANDS_ESTIMATED / sharers, error))
            return false;
    }
    if (!trend.is_known && !trend.found)
        return fail_unknown(&trend, error);
    if (trend.estimated)
        bt_table_set_note(call->table,
                          trend.is_cut ? "builds without traces are estimated, and only the newest"
                                       : "builds without traces are estimated");
    BtMetricSearch search = {call, jobs, BT_CHOICES(bt_step_kind_names[trend.kind]),
                             .reads_commands = true};
    return trend.found || bt_verify_metric(&search, metric, error);
}

const BtView bt_view_trend = {
    .name = "trend",
    .summary = "Follow one metric of one step over a job's commits, oldest first",
    .examples = "buildtrend trend --site dane --name gcc_13\n"
                "buildtrend trend --step section --key Build/Link\n"
                "buildtrend trend --step target --key core --metric size",
    .params = params,
    .columns = columns,
    .run = run,
};
