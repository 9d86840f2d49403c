#include "server/metrics.h"

#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>

#define REQUESTS "buildtrend_http_requests_total"
#define DURATION "buildtrend_http_request_duration_seconds"

static const struct {
    const char *name, *help;
} descriptions[BT_METRICS] = {
    [BT_METRIC_CONNECTIONS] = {"buildtrend_http_connections", "Open connections."},
    [BT_METRIC_TIMEOUTS] = {"buildtrend_http_timeouts_total", "Idle or slow connections closed."},
    [BT_METRIC_RECEIVED_BYTES] = {"buildtrend_http_received_bytes_total", "In requests' bodies."},
    [BT_METRIC_SENT_BYTES] = {"buildtrend_http_sent_bytes_total", "In replies' bodies."},
    [BT_METRIC_IMPORTS_RUNNING] = {"buildtrend_imports_running", "Imports that have a slot."},
    [BT_METRIC_IMPORTS_WAITING] = {"buildtrend_imports_waiting", "Imports that wait for one."},
    [BT_METRIC_QUERIES_RUNNING] = {"buildtrend_queries_running", "Queries that have a slot."},
    [BT_METRIC_QUERIES_WAITING] = {"buildtrend_queries_waiting", "Queries that wait for one."},
    [BT_METRIC_LONG_QUERIES_RUNNING] = {"buildtrend_long_queries_running",
                                        "Queries that have a slot for longer work."},
    [BT_METRIC_LONG_QUERIES_WAITING] = {"buildtrend_long_queries_waiting",
                                        "Queries that wait for one."},
    [BT_METRIC_CHECKS_RUNNING] = {"buildtrend_checks_running", "Checks that have a slot."},
    [BT_METRIC_CHECKS_WAITING] = {"buildtrend_checks_waiting", "Checks that wait for one."},
    [BT_METRIC_LOG_LINES_DROPPED] =
        {"buildtrend_log_lines_dropped_total",
         "Lines of the request log that could not be written to standard error."},
};

static const double bucket_seconds[] = {0.005, 0.025, 0.1, 0.25, 1, 5, 25, 100};

enum { BUCKETS = G_N_ELEMENTS(bucket_seconds), STATUSES = 600 };

typedef struct {
    const char *route;
    int64_t by_status[STATUSES], within[BUCKETS], count;
    double seconds;
} RouteTally;

static GMutex lock;
static int64_t values[BT_METRICS];
static GSList *tallies;

void bt_metrics_add(BtServerMetric metric, int64_t change)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    values[metric] += change;
}

static RouteTally *tally_of(const char *route)
{
    for (GSList *each = tallies; each; each = each->next) {
        if (bt_equal(((RouteTally *)each->data)->route, route))
            return each->data;
    }

    RouteTally *tally = g_new0(RouteTally, 1);
    tally->route = route;
    tallies = g_slist_append(tallies, tally);
    return tally;
}

void bt_metrics_count_request(const char *route, int status, double seconds)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    RouteTally *tally = tally_of(route);

    tally->by_status[CLAMP(status, 0, STATUSES - 1)]++;
    tally->count++;
    tally->seconds += seconds;
    for (size_t i = 0; i < BUCKETS; i++)
        tally->within[i] += seconds <= bucket_seconds[i];
}

static void append_heading(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void append_statuses(void *data, void *out)
{
    const RouteTally *tally = data;

    for (int status = 0; status < STATUSES; status++) {
        if (tally->by_status[status] > 0)
            g_string_append_printf(out, REQUESTS "{route=\"%s\",code=\"%d\"} %" PRId64 "\n",
                                   tally->route, status, tally->by_status[status]);
    }
}

static void append_histogram(void *data, void *out)
{
    const RouteTally *tally = data;

    for (size_t i = 0; i <= BUCKETS; i++) {
        g_string_append_printf(out, DURATION "_bucket{route=\"%s\",le=\"", tally->route);
        if (i < BUCKETS)
            bt_append_double(out, bucket_seconds[i]);
        else
            g_string_append(out, "+Inf");
        g_string_append_printf(out, "\"} %" PRId64 "\n",
                               i < BUCKETS ? tally->within[i] : tally->count);
    }
    g_string_append_printf(out, DURATION "_sum{route=\"%s\"} ", tally->route);
    bt_append_double(out, tally->seconds);
    g_string_append_printf(out, "\n" DURATION "_count{route=\"%s\"} %" PRId64 "\n", tally->route,
                           tally->count);
}

void bt_metrics_append(GString *out)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    append_heading(out, "buildtrend_info", "gauge", "The program's version.");
    g_string_append(out, "buildtrend_info{version=\"" BT_VERSION "\"} 1\n");
    for (size_t i = 0; i < BT_METRICS; i++) {
        const char *name = descriptions[i].name;
        append_heading(out, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge",
                       descriptions[i].help);
        g_string_append_printf(out, "%s %" PRId64 "\n", name, values[i]);
    }
    append_heading(out, REQUESTS, "counter", "Requests that have ended.");
    g_slist_foreach(tallies, append_statuses, out);
    append_heading(out, DURATION, "histogram", "From a request's headers to its reply's end.");
    g_slist_foreach(tallies, append_histogram, out);
}
