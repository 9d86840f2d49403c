/* What the views that take a metric share. */
#pragma once

#include "model/metric.h"
#include "views/cells.h"

#define BT_METRIC_PARAM                                                                            \
    {                                                                                              \
        "metric", "METRIC",                                                                        \
            "seconds (the default), another of 'buildtrend metrics', or a measurement"             \
    }

/* Where a view has looked. */
typedef struct {
    const BtViewCall *call;
    const GPtrArray *jobs; /* BtJob */
    BtWanted steps;        /* the names of their kinds */
    bool reads_commands;   /* their measurements too, and not only those of tests */
} BtMetricSearch;

/* For a view that has found nothing. Fails, naming the metrics that are there, if `metric` is not;
 * if it is a built-in one that was not recorded, that is only the table's hint. With no `metric` or
 * no jobs, there is nothing to report. */
bool bt_verify_metric(const BtMetricSearch *search, const char *metric, GError **error);
