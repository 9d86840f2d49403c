#include "store/metric.h"

#include "base/text.h"

#define KINDS(a, b) (1U << (a) | 1U << (b))
#define BUILT KINDS(BT_STEP_TARGET, BT_STEP_COMMAND)
#define TRACED KINDS(BT_STEP_HEADER, BT_STEP_TEMPLATE)

static const BtMetricColumn columns[] = {
    {1U << BT_STEP_BUILD, "seconds", "b.seconds", 1},
    {1U << BT_STEP_BUILD, "queue_seconds", "b.queue_seconds", 1},
    {1U << BT_STEP_BUILD, "warnings", "b.warnings", 1},
    {1U << BT_STEP_SECTION, "seconds", "sum(r.seconds)", 1},
    {BUILT, "seconds", "r.duration_ms", 1000},
    {BUILT, "cpu_seconds", "r.cpu_ms", 1000},
    {BUILT, "peak_rss", "r.peak_rss", 1},
    {BUILT, "size", "r.size", 1},
    {1U << BT_STEP_TEST, "seconds", "r.seconds", 1},
    {TRACED, "seconds", "r.seconds", 1},
    {TRACED, "self_seconds", "r.self_seconds", 1},
    {TRACED, "count", "r.count", 1},
};

const BtMetricColumn *bt_metric_column(BtStepKind kind, const char *metric)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (columns[i].kinds & 1U << kind && bt_equal(columns[i].metric, metric))
            return &columns[i];
    }
    return NULL;
}

void bt_metric_column_names(BtStepKind kind, GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (columns[i].kinds & 1U << kind)
            g_ptr_array_add(names, (char *)columns[i].metric);
    }
}

G_STATIC_ASSERT(BT_STEP_HEADER == 5 && BT_STEP_TEMPLATE == 6);

const BtStepTable bt_step_tables[] = {
    [BT_STEP_BUILD] = {.needs_whole_build = true},
    [BT_STEP_SECTION] = {"sections", "1 = 1", "r.incomplete = 0", true},
    [BT_STEP_TARGET] = {"targets", "1 = 1", "r.failed = 0"},
    [BT_STEP_COMMAND] = {"commands", "1 = 1", "coalesce(r.result, 0) = 0"},
    [BT_STEP_TEST] = {"tests", "1 = 1", "r.status = 0"},
    [BT_STEP_HEADER] = {"headers", "r.kind = 5", "1 = 1", true},
    [BT_STEP_TEMPLATE] = {"headers", "r.kind = 6", "1 = 1", true},
};
