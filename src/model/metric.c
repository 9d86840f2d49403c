#include "model/metric.h"

#include "base/text.h"

const char *const bt_unit_names[] = {"seconds", "bytes", "count", "ratio", "kibibytes", NULL};
const char *const bt_sum_names[] = {"none", "sum", "max", NULL};

#define OF(kind) (1U << BT_STEP_##kind)
#define BUILT (OF(TARGET) | OF(COMMAND))
#define TRACED (OF(HEADER) | OF(TEMPLATE))
#define MEMBER(name)                                                                               \
    .column = #name, .in_command = offsetof(BtCommand, name), .in_target = offsetof(BtTarget, name)

const BtMetric bt_metrics[] = {
    {"seconds", "time", BT_UNIT_SECONDS, BT_SUM_TOTAL, .depends_on_machine = true,
     .rise_is_bad = true, .kinds = OF(BUILD) | OF(SECTION) | BUILT | OF(TEST) | TRACED,
     MEMBER(duration_ms), .stated = true},
    {"cpu_seconds", "CPU time", BT_UNIT_SECONDS, BT_SUM_TOTAL, .depends_on_machine = true,
     .rise_is_bad = true, .kinds = BUILT, MEMBER(cpu_ms), .stated = true},
    {"peak_rss", "peak memory", BT_UNIT_BYTES, BT_SUM_MAX, .rise_is_bad = true, .kinds = BUILT,
     MEMBER(peak_rss), .stated = true},
    {"page_faults", "page faults", BT_UNIT_COUNT, BT_SUM_TOTAL, .rise_is_bad = true, .kinds = BUILT,
     MEMBER(page_faults)},

    [BT_COMMAND_METRICS] = {"size", "size", BT_UNIT_BYTES, BT_SUM_TOTAL, .rise_is_bad = true,
                            .kinds = BUILT},
    {"queue_seconds", "queue time", BT_UNIT_SECONDS, BT_SUM_NONE, .rise_is_bad = true,
     .kinds = OF(BUILD)},
    {"warnings", "warnings", BT_UNIT_COUNT, BT_SUM_TOTAL, .rise_is_bad = true, .kinds = OF(BUILD)},
    {"cache_hit_rate", "cache hit rate", BT_UNIT_RATIO, BT_SUM_NONE, .kinds = OF(BUILD)},
    {"self_seconds", "own time", BT_UNIT_SECONDS, BT_SUM_TOTAL, .depends_on_machine = true,
     .rise_is_bad = true, .kinds = TRACED},
    {"count", "count", BT_UNIT_COUNT, BT_SUM_TOTAL, .rise_is_bad = true, .kinds = TRACED},
    {NULL},
};

const BtMetric bt_known_measurements[] = {
    {"frontend_seconds", .unit = BT_UNIT_SECONDS, .kinds = OF(COMMAND)},
    {"backend_seconds", .unit = BT_UNIT_SECONDS, .kinds = OF(COMMAND)},
    {"cpu_time_seconds", .unit = BT_UNIT_SECONDS, .kinds = OF(TEST)},
    {"BeforeHostMemoryUsed", .unit = BT_UNIT_KIBIBYTES, .kinds = OF(COMMAND) | OF(TEST)},
    {"AfterHostMemoryUsed", .unit = BT_UNIT_KIBIBYTES, .kinds = OF(COMMAND) | OF(TEST)},
    {NULL},
};

static const BtMetric *find_in(const BtMetric *list, const char *name)
{
    for (const BtMetric *metric = list; metric->name; metric++) {
        if (bt_equal(metric->name, name))
            return metric;
    }
    return NULL;
}

const BtMetric *bt_metric_find(const char *name)
{
    return find_in(bt_metrics, name);
}

const BtMetric *bt_metric_describe(BtStepKind kind, const char *name)
{
    const BtMetric *metric = bt_metric_find(name);
    bool has_measurements = kind == BT_STEP_COMMAND || kind == BT_STEP_TEST;

    if (!metric)
        metric = find_in(bt_known_measurements, name);
    return !has_measurements || bt_metric_is_of(metric, kind) ? metric : NULL;
}
