#include "store/metric.h"

#include "base/text.h"

/* Where a metric with no `column` is kept: an expression of the build `b` or the step's row `r`.
 * One that is not listed is in the column of its own name. */
static const struct {
    BtStepKind kind;
    const char *metric, *expression;
} expressions[] = {
    {BT_STEP_BUILD, "cache_hit_rate",
     "(SELECT CAST(e.cache_hits AS DOUBLE PRECISION) / (e.cache_hits + e.cache_misses)"
     " FROM evidence_summaries e WHERE e.build_id = b.id)"},
    /* Only CTest's Build.xml tells that there were none. */
    {BT_STEP_BUILD, "warnings",
     "CASE WHEN b.warnings > 0 OR EXISTS (SELECT 1 FROM parts w WHERE w.build_id = b.id"
     " AND w.kind = 'build') THEN b.warnings END"},
};

static BtMetricColumn column_of(BtStepKind kind, const BtMetric *metric)
{
    if (metric->column && (kind == BT_STEP_COMMAND || kind == BT_STEP_TARGET))
        return (BtMetricColumn){g_strconcat("r.", metric->column, NULL), bt_metric_scale(metric)};
    for (size_t i = 0; i < G_N_ELEMENTS(expressions); i++) {
        if (expressions[i].kind == kind && bt_equal(expressions[i].metric, metric->name))
            return (BtMetricColumn){expressions[i].expression, 1};
    }
    return (BtMetricColumn){g_strconcat(kind == BT_STEP_BUILD ? "b." : "r.", metric->name, NULL),
                            1};
}

/* For each metric, one for each kind of step. They last as long as the program. */
static void *make_columns(G_GNUC_UNUSED void *unused)
{
    GArray *columns = g_array_new(false, false, sizeof(BtMetricColumn));

    for (const BtMetric *metric = bt_metrics; metric->name; metric++) {
        for (BtStepKind kind = 0; kind < BT_STEP_KINDS; kind++) {
            BtMetricColumn column = column_of(kind, metric);
            g_array_append_val(columns, column);
        }
    }
    return g_array_free(columns, false);
}

const BtMetricColumn *bt_metric_column(BtStepKind kind, const char *name)
{
    static GOnce once = G_ONCE_INIT;
    const BtMetricColumn *columns = g_once(&once, make_columns, NULL);
    const BtMetric *metric = bt_metric_find(name);

    return bt_metric_is_of(metric, kind) ? &columns[(metric - bt_metrics) * BT_STEP_KINDS + kind]
                                         : NULL;
}

void bt_metric_column_names(BtStepKind kind, GPtrArray *names)
{
    for (const BtMetric *metric = bt_metrics; metric->name; metric++) {
        if (bt_metric_is_of(metric, kind))
            g_ptr_array_add(names, (char *)metric->name);
    }
}

char *bt_metric_columns(const char *prefix)
{
    GString *list = g_string_new(NULL);

    for (int i = 0; i < BT_COMMAND_METRICS; i++)
        g_string_append_printf(list, "%s%s%s", i ? ", " : "", prefix, bt_metrics[i].column);
    return g_string_free(list, false);
}

G_STATIC_ASSERT(BT_STEP_HEADER == 5 && BT_STEP_TEMPLATE == 6);

const BtStepTable bt_step_tables[] = {
    [BT_STEP_BUILD] = {.needs_whole_build = true, .needs_all_records = true},
    [BT_STEP_SECTION] = {"sections", "1 = 1", "1 = 1", true}, /* if every run of it ended */
    [BT_STEP_TARGET] = {"targets", "1 = 1", "r.failed = 0", false, true},
    [BT_STEP_COMMAND] = {"commands", "1 = 1", "coalesce(r.result, 0) = 0"},
    [BT_STEP_TEST] = {"tests", "1 = 1", "r.status = 0"},
    [BT_STEP_HEADER] = {"headers", "r.kind = 5", "1 = 1", true, true},
    [BT_STEP_TEMPLATE] = {"headers", "r.kind = 6", "1 = 1", true, true},
};
