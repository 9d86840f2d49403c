/* The metrics that have a column. Any other is a measurement of a command or a test. */
#pragma once

#include "model/step.h"

typedef struct {
    unsigned kinds; /* a bit for each BtStepKind */
    const char *metric;
    const char *expression; /* of the build `b` or the step's row `r` */
    double unit;            /* what that is divided by */
} BtMetricColumn;

const BtMetricColumn *bt_metric_column(BtStepKind kind, const char *metric);
