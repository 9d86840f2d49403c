/* Where steps' values are kept, and which of them count. A metric with no column is a measurement
 * of a command or a test. */
#pragma once

#include "model/metric.h"

typedef struct {
    const char *expression; /* of the build `b` or the step's row `r` */
    double unit;            /* what that is divided by */
} BtMetricColumn;

const BtMetricColumn *bt_metric_column(BtStepKind kind, const char *name);
/* Appends the name of each that steps of this kind have. */
void bt_metric_column_names(BtStepKind kind, GPtrArray *names);
/* The columns of the metrics that commands and targets share, each after `prefix`, as a list. */
char *bt_metric_columns(const char *prefix);

typedef struct {
    const char *table;
    const char *of_kind, *counted; /* conditions on its row `r` */
    bool needs_whole_build;        /* its values are sums, which in a failed build would look like a
                                      speedup */
    bool needs_all_records;        /* likewise if the launcher lost some */
} BtStepTable;

extern const BtStepTable bt_step_tables[BT_STEP_KINDS]; /* the build's own has no table */
