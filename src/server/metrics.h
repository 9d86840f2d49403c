/* The process's metrics, for GET /metrics. No label holds a client's text. Safe from any thread. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum {
    BT_METRIC_CONNECTIONS,
    BT_METRIC_TIMEOUTS,
    BT_METRIC_RECEIVED_BYTES,
    BT_METRIC_SENT_BYTES,
    BT_METRIC_IMPORTS_RUNNING,
    BT_METRIC_IMPORTS_WAITING,
    BT_METRIC_QUERIES_RUNNING,
    BT_METRIC_QUERIES_WAITING,
    BT_METRIC_LONG_QUERIES_RUNNING,
    BT_METRIC_LONG_QUERIES_WAITING,
    BT_METRIC_CHECKS_RUNNING,
    BT_METRIC_CHECKS_WAITING,
    BT_METRIC_LOG_LINES_DROPPED,
    BT_METRICS,
} BtServerMetric;

void bt_metrics_add(BtServerMetric metric, int64_t change);
/* `route` is static text that needs no escaping. */
void bt_metrics_count_request(const char *route, int status, double seconds);
/* Appends them all in Prometheus's text format. */
void bt_metrics_append(GString *out);
