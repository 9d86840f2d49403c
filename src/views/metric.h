/* What the views that take a metric share. */
#pragma once

#include "views/cells.h"

/* Where a view has looked. */
typedef struct {
    const BtViewCall *call;
    const GPtrArray *jobs; /* BtJob */
    BtWanted steps;        /* the names of their kinds */
    bool reads_commands;   /* their measurements too, and not only those of tests */
} BtMetricSearch;

/* For a view that has found nothing. Fails, naming the metrics that are there, if `metric` is not;
 * if it is a built-in one that was not recorded, that is only the table's hint. With no `metric` or
 * no jobs, there is nothing to tell. */
bool bt_verify_metric(const BtMetricSearch *search, const char *metric, GError **error);

/* Seconds, bytes or a plain number. */
BtColumnType bt_metric_column_type(const char *metric);
/* "41 s", "1.5 MiB" or a plain number, as suits the metric. */
void bt_append_amount(GString *out, const char *metric, double amount);
