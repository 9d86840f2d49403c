/* The metrics that buildtrend knows by name. The store, the views, budgets and the web UI learn of
 * them from here. Any other name is a measurement of a command or a test. */
#pragma once

#include "model/step.h"

typedef enum {
    BT_UNIT_SECONDS,
    BT_UNIT_BYTES,
    BT_UNIT_COUNT,
    BT_UNIT_RATIO,
    BT_UNIT_KIBIBYTES
} BtMetricUnit;

/* How the values of several steps make the value of their whole. */
typedef enum { BT_SUM_NONE, BT_SUM_TOTAL, BT_SUM_MAX } BtSum;

/* NULL-terminated, and indexed by the enums above. */
extern const char *const bt_unit_names[];
extern const char *const bt_sum_names[];

typedef struct {
    const char *name;
    const char *label; /* for sentences: "CPU time" */
    BtMetricUnit unit; /* a ratio is from 0 to 1 */
    BtSum sum;
    bool depends_on_machine; /* a time that a slower machine makes longer */
    bool rise_is_bad;
    bool stated;    /* a reader may give a target's total: see BtTarget.has_totals */
    unsigned kinds; /* a bit for each BtStepKind that has it */
    /* Of one that commands have and targets add up: its column in both tables, which holds whole
     * milliseconds of a time, and its int64_t member in each struct. */
    const char *column;
    size_t in_command, in_target;
} BtMetric;

/* A row with no name ends it. */
extern const BtMetric bt_metrics[];

/* NULL for a measurement. */
const BtMetric *bt_metric_find(const char *name);

static inline bool bt_metric_is_of(const BtMetric *metric, BtStepKind kind)
{
    return metric && metric->kinds & 1U << kind;
}

/* The measurements whose unit is known, since a reader or CTest defines them. Only their names,
 * units and kinds are set. A row with no name ends it. */
extern const BtMetric bt_known_measurements[];

/* The row of either list that gives the unit of `name` in such a step. NULL for any other
 * measurement, which is a plain number whatever it is called: a test's "size" is not in bytes. */
const BtMetric *bt_metric_describe(BtStepKind kind, const char *name);

/* The first so many of bt_metrics are those with a `column`, beginning with these two. */
enum { BT_COMMAND_DURATION, BT_COMMAND_CPU, BT_COMMAND_METRICS = 4 };

/* The member of such a metric, as it is stored; BT_UNKNOWN if it is absent. */
static inline int64_t bt_command_get(const BtCommand *command, const BtMetric *metric)
{
    return G_STRUCT_MEMBER(int64_t, command, metric->in_command);
}

static inline void bt_command_set(BtCommand *command, const BtMetric *metric, int64_t value)
{
    G_STRUCT_MEMBER(int64_t, command, metric->in_command) = value;
}

static inline int64_t bt_target_get(const BtTarget *target, const BtMetric *metric)
{
    return G_STRUCT_MEMBER(int64_t, target, metric->in_target);
}

static inline void bt_target_set(BtTarget *target, const BtMetric *metric, int64_t value)
{
    G_STRUCT_MEMBER(int64_t, target, metric->in_target) = value;
}

/* What a stored value is divided by to be in the metric's unit. */
static inline double bt_metric_scale(const BtMetric *metric)
{
    return metric->unit == BT_UNIT_SECONDS ? 1000 : 1;
}

/* The whole of two stored values, either of which may be unknown. */
static inline int64_t bt_metric_add(const BtMetric *metric, int64_t a, int64_t b)
{
    return metric->sum == BT_SUM_MAX ? MAX(a, b) : bt_add_known(a, b);
}
