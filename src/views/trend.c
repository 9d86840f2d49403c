#include "base/text.h"
#include "store/samples.h"
#include "views/choice.h"
#include "views/line.h"
#include "views/metric.h"
#include "views/table.h"

static const BtParamSpec params[] = {
    {"step", "STEP", "What to follow (default: whatever has the key)", bt_step_kind_names},
    {"key", "KEY", "Its key, as the view of such steps gives it"},
    BT_METRIC_PARAM,
    {"every-job", NULL, "Follow it in every job of the project, one after the other"},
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
    {NULL},
};

/* Finds the kind of step that has the key, among those that `step` allows. */
static bool find_kind(const BtViewCall *call, const BtBuild *build, BtStepKind *kind,
                      GError **error)
{
    const char *step = bt_params_get(call->params, "step");
    const char *key = bt_params_get(call->params, "key");
    bool found = false;

    *kind = BT_STEP_BUILD;
    if (bt_equal(step, "build") || (!step && !key))
        return true;
    if (!key)
        return bt_fail(error, BT_ERROR_USAGE, "a %s's trend needs its key", step);
    while (!found && bt_step_kind_names[++*kind]) {
        if ((!step || bt_equal(step, bt_step_kind_names[*kind])) &&
            !bt_store_has_step(call->store, build->job_id, *kind, key, &found, error))
            return false;
    }
    return found || bt_fail(error, BT_ERROR_NOT_FOUND,
                            "the job '%s' on '%s' has no %s '%s'; give the whole key, which a "
                            "view's 'match' finds from a part",
                            build->name, build->site, bt_or(step, "step"), key);
}

static void add_points(BtTable *table, const BtLine *line, const GArray *samples)
{
    g_autoptr(GArray) values = bt_line_values(line, samples);

    for (guint i = 0; i < values->len; i++) {
        const BtLineValue *value = &g_array_index(values, BtLineValue, i);
        const BtBuild *it = value->build;
        bt_table_add(table, BT_VALUES(bt_int(it->id), bt_text(it->commit), bt_int(it->start_ms),
                                      bt_real(value->value), bt_text(it->subject),
                                      bt_text(it->site), bt_text(it->name)));
    }
}

static bool add_job(const BtViewCall *call, const BtJob *job, const BtBuild *build, BtStepKind kind,
                    bool *found, GError **error)
{
    g_autoptr(GArray) samples =
        bt_store_find_samples(call->store, job->id, kind, bt_params_get(call->params, "key"),
                              bt_or(bt_params_get(call->params, "metric"), "seconds"), error);
    if (!samples || samples->len == 0)
        return samples != NULL;
    *found = true;

    g_autoptr(BtLine) line = bt_choose_line(call, job, build, error);
    if (line)
        add_points(call->table, line, samples);
    return line != NULL;
}

/* The chosen build stands for its job. */
static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    BtStepKind kind;

    if (!build || !find_kind(call, build, &kind, error))
        return false;
    BtBuildFilter filter = {.project = build->project};
    if (!bt_params_is_set(call->params, "every-job"))
        filter.job_id = build->job_id;
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(call->store, &filter, error);
    bool found = false;
    for (guint i = 0; jobs && i < jobs->len; i++) {
        if (!add_job(call, jobs->pdata[i], build, kind, &found, error))
            return false;
    }
    BtMetricSearch search = {call, jobs, BT_CHOICES(bt_step_kind_names[kind]),
                             .reads_commands = true};
    return jobs &&
           (found || bt_verify_metric(&search, bt_params_get(call->params, "metric"), error));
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
