#include "server/traffic.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "server/metrics.h"

#include <inttypes.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

enum { FIELD_BYTES = 200 };

static bool silent;

void bt_traffic_disable_log(void)
{
    silent = true;
}

/* Percent-encoded, so that a client can forge neither a field nor a line. */
static void append_field(GString *line, const char *text)
{
    g_autofree char *head = g_strndup(text, FIELD_BYTES);

    g_string_append_uri_escaped(g_string_append_c(line, ' '), head, "/:", false);
}

static void log_line(const BtTraffic *traffic)
{
    static GMutex lock;
    g_autoptr(GString) line = g_string_new(NULL);
    char address[NI_MAXHOST] = "-";
    struct pollfd log = {.fd = STDERR_FILENO, .events = POLLOUT};

    getnameinfo(traffic->address,
                traffic->address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6)
                                                        : sizeof(struct sockaddr_in),
                address, sizeof address, NULL, 0, NI_NUMERICHOST);
    bt_append_time(line, bt_now_ms());
    append_field(line, address);
    append_field(line, traffic->method);
    append_field(line, traffic->path);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (poll(&log, 1, 0) == 1)
        bt_note("%s %d %" PRId64 " %" PRId64 " %.3f", line->str, traffic->status,
                traffic->received_bytes, traffic->sent_bytes, traffic->seconds);
    else
        bt_metrics_add(BT_METRIC_LOG_LINES_DROPPED, 1);
}

void bt_traffic_record(const BtTraffic *traffic, const char *route)
{
    bt_metrics_count_request(route, traffic->status, traffic->seconds);
    bt_metrics_add(BT_METRIC_RECEIVED_BYTES, traffic->received_bytes);
    bt_metrics_add(BT_METRIC_SENT_BYTES, traffic->sent_bytes);
    if (!silent)
        log_line(traffic);
}
