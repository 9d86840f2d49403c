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
