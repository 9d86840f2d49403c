/* The record of each request: a line on standard error, and its share of the metrics. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* For a request whose connection ended before its reply did. nginx uses the same number. */
enum { BT_STATUS_CUT_OFF = 499 };

/* Has neither query nor headers, which is where secrets travel. */
typedef struct {
    const struct sockaddr *address;
    const char *method, *path;
    int status;
    int64_t received_bytes, sent_bytes;
    double seconds;
} BtTraffic;

/* Turns the lines off. Only before the server starts. */
void bt_traffic_disable_log(void);
/* Counts it under the pattern `route`. Drops the line rather than wait for whoever reads standard
 * error. */
void bt_traffic_record(const BtTraffic *traffic, const char *route);
