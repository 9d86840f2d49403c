#include "analysis/detect/detect.h"
#include "base/log.h"
#include "base/text.h"
#include "views/cells.h"
#include "views/changes/findings.h"
#include "views/choice.h"
#include "views/line.h"
#include "views/metric.h"
#include "views/table.h"

#include <string.h>

static const BtParamSpec params[] = {
    {"step", "STEP", "Only changes of such steps", bt_step_kind_names, true},
    {"metric", "METRIC",
     "seconds (the default), cpu_seconds, peak_rss, size or a test's measurement"},
    {"key", "KEY", "Only changes of the step with this key"},
    {"regressions", NULL, "Only rises that have not been taken back"},
    {NULL},
};

static const BtColumn columns[] = {
    {"project", BT_COLUMN_TEXT},
    {"site", BT_COLUMN_TEXT, BT_BRIEF},
    {"name", BT_COLUMN_TEXT, BT_BRIEF},
    {"step", BT_COLUMN_TEXT},
    {"key", BT_COLUMN_TEXT, BT_MATCHED},
    {"metric", BT_COLUMN_TEXT},
    {"commit", BT_COLUMN_COMMIT},
    {"previous_commit", BT_COLUMN_COMMIT},
    {"before", BT_COLUMN_AMOUNT},
    {"after", BT_COLUMN_AMOUNT},
    {"delta", BT_COLUMN_AMOUNT},
    {"ratio", BT_COLUMN_NUMBER, BT_BRIEF},
    {"cause", BT_COLUMN_TEXT, BT_BRIEF},
    {"explanation", BT_COLUMN_TEXT, BT_BRIEF},
    {"file", BT_COLUMN_TEXT},
    {"target", BT_COLUMN_TEXT},
    {"flags", BT_COLUMN_TEXT},
    {"current", BT_COLUMN_BOOLEAN},
    {"gradual", BT_COLUMN_BOOLEAN},
    {"suspects", BT_COLUMN_JSON},
    {"subject", BT_COLUMN_TEXT},
    {"url", BT_COLUMN_TEXT},
    {"build", BT_COLUMN_NUMBER},
    {"previous_build", BT_COLUMN_NUMBER},
    {"start", BT_COLUMN_TIME},
    {"parts", BT_COLUMN_JSON},
    {NULL},
};

typedef struct {
    const BtJob *job;
    const BtFindingRow *finding;
    guint place; /* among its job's */
    double rank; /* its effect, but no more than that of those before it */
} Row;

static BtValue parts_cell(GString *out, const GArray *parts)
{
    g_string_assign(out, "[");
    for (guint i = 0; i < parts->len; i++) {
        const BtFindingPart *part = &g_array_index(parts, BtFindingPart, i);
        g_string_append_printf(out, "%s{\"step\":\"%s\",\"cause\":\"%s\",\"key\":", i ? "," : "",
                               bt_step_kind_names[part->kind], bt_cause_names[part->cause]);
        bt_append_json_string(out, part->key);
        bt_append_double(g_string_append(out, ",\"delta\":"), bt_tidy(part->delta));
        g_string_append_c(out, '}');
    }
    return bt_text(g_string_append_c(out, ']')->str);
}

static bool add_row(const BtViewCall *call, const Row *row, const char *metric)
{
    const BtFindingRow *it = row->finding;
    g_autoptr(GString) suspects = g_string_new(NULL);
    g_autoptr(GString) parts = g_string_new(NULL);

    return bt_table_add(
        call->table,
        BT_VALUES(bt_text(row->job->project), bt_text(row->job->site), bt_text(row->job->name),
                  bt_text(bt_step_kind_names[it->kind]), bt_text(it->key), bt_text(metric),
                  bt_text(it->commit), bt_text(it->previous_commit), bt_real(bt_tidy(it->before)),
                  bt_real(bt_tidy(it->after)), bt_real(bt_tidy(bt_delta(it->before, it->after))),
                  bt_real(round(it->after / it->before * 1000) / 1000),
                  bt_text(bt_cause_names[it->cause]), bt_text(it->explanation), bt_text(it->file),
                  bt_text(it->target), bt_text(it->flags), bt_int(it->current), bt_int(it->gradual),
                  bt_labels_cell(suspects, (const char *const *)it->suspects), bt_text(it->subject),
                  bt_text(it->url), bt_int(it->build_id), bt_int(it->previous_build_id),
                  bt_int(it->start_ms), parts_cell(parts, it->parts)));
}

static void take_wanted(const BtViewCall *call, const BtBuildFilter *filter, const BtJob *job,
                        const GPtrArray *findings, GArray *rows)
{
    Row row = {job, .rank = INFINITY};

    for (; row.place < findings->len; row.place++) {
        const BtFindingRow *it = row.finding = findings->pdata[row.place];
        row.rank = MIN(row.rank, fabs(bt_delta(it->before, it->after)));
        if (bt_is_wanted(bt_params_get_all(call->params, "step"), bt_step_kind_names[it->kind]) &&
            bt_is_wanted(bt_params_get_all(call->params, "key"), it->key) &&
            (bt_is_regression(it) || !bt_params_is_set(call->params, "regressions")) &&
            (!filter->commit || g_ascii_strncasecmp(bt_or(it->commit, ""), filter->commit,
                                                    strlen(filter->commit)) == 0))
            g_array_append_val(rows, row);
    }
}

static int by_rank(const void *a, const void *b)
{
    return BT_COMPARE(((const Row *)b)->rank, ((const Row *)a)->rank);
}

/* No rows must not be taken for no changes where none could have been found. */
static bool explain_emptiness(const BtViewCall *call, const BtBuildFilter *filter,
                              const GPtrArray *jobs, GError **error)
{
    guint most = 0, failed = 0;

    for (guint i = 0; i < jobs->len && most < BT_FEWEST_POINTS; i++) {
        g_autoptr(BtLine) line =
            bt_line_load(call->store, jobs->pdata[i], filter->branch, filter->group, error);
        guint counted = 0;

        if (!line)
            return false;
        for (guint j = 0; j < line->points->len; j++)
            counted += bt_point_counted_build(&g_array_index(line->points, BtPoint, j)) != NULL;
        most = MAX(most, counted);
        failed += line->points->len - counted;
    }
    if (jobs->len > 0 && most < BT_FEWEST_POINTS)
        bt_table_set_hint(call->table,
                          "too little history: finding a change takes %d commits of one job and "
                          "branch, and there are only %u%s; 'compare' needs only two",
                          BT_FEWEST_POINTS, most,
                          failed ? ", since failed builds do not count" : "");
    if (bt_params_is_set(call->params, "key"))
        bt_table_set_hint(call->table, "no change has that whole key; 'match' takes a part of one");
    return true;
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    BtBuildFilter filter;
    g_autoptr(GPtrArray) jobs = bt_choice_filter(call->params, &filter, error)
                                    ? bt_choose_jobs(call->store, filter, error)
                                    : NULL;

    if (!jobs)
        return false;
    BtFindingQuery query = {filter.branch, filter.group,
                            bt_or(bt_params_get(call->params, "metric"), "seconds")};
    for (guint i = 0; i < jobs->len; i++) {
        bt_progress("Searching job %u of %u", i + 1, jobs->len);
        GPtrArray *findings = bt_find_changes(call->store, jobs->pdata[i], &query, error);
        if (!findings)
            return false;
        g_ptr_array_add(held, findings);
        take_wanted(call, &filter, jobs->pdata[i], findings, rows);
    }
    bt_progress_clear();
    g_array_sort(rows, by_rank);
    for (guint i = 0; i < rows->len && add_row(call, &g_array_index(rows, Row, i), query.metric);)
        i++;
    return rows->len > 0 ||
           (bt_verify_metric(&(BtMetricSearch){call, jobs, bt_params_get_all(call->params, "step")},
                             bt_params_get(call->params, "metric"), error) &&
            explain_emptiness(call, &filter, jobs, error));
}

const BtView bt_view_changes = {
    .name = "changes",
    .summary = "Find the commits at which anything got slower or faster, and say why",
    .examples = "buildtrend changes --regressions --limit 10\n"
                "buildtrend changes --name gcc_13 --step command --metric peak_rss",
    .params = params,
    .columns = columns,
    .run = run,
};
