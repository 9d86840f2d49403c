/* Instants, as milliseconds since 1970 in UTC. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The last instant of the year 9999. Readers refuse later ones, so sums cannot overflow. */
#define BT_MAX_TIME_MS INT64_C(253402300799999)
#define BT_DAY_MS INT64_C(86400000)

/* The period that a written time covers: a bare date is a day, "12:30" is a minute. */
typedef struct {
    int64_t start_ms, length_ms;
} BtTimeSpan;

int64_t bt_now_ms(void);

/* Rounded down. */
static inline int64_t bt_file_time_ms(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* At most BT_MAX_TIME_MS, and unknown if either is. */
int64_t bt_time_after(int64_t start_ms, double seconds);

/* The instant at which the clocks of a zone, such as "Europe/Berlin" or "GMT+02:00", showed what
 * those of UTC showed at `ms`. NULL is the local zone, and an unknown one is UTC. */
int64_t bt_time_from_local(int64_t ms, const char *zone_name);

/* Takes ISO 8601, CDash's spellings ("2026-03-10 04:00:00 EST", "20260310-0400",
 * "Mar 10, 2026 - 04:00 UTC"), RFC 2822, epoch seconds or a bare date. No zone means UTC. */
bool bt_time_parse(const char *text, BtTimeSpan *out, GError **error);
/* The same for a time that is to be kept. One before 1970 is refused, since it cannot be shown. */
bool bt_time_parse_event(const char *text, BtTimeSpan *out, GError **error);

/* "2026-03-10T04:00:00Z", with milliseconds if there are any. */
void bt_append_time(GString *out, int64_t ms);
/* With g_date_time_format's conversions, in UTC. */
char *bt_time_format(int64_t ms, const char *format);
