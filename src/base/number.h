/* Numbers to and from text, the same in every locale. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Absent is not zero: an unknown integer is BT_UNKNOWN, and an unknown double is NAN. */
#define BT_UNKNOWN INT64_MIN

static inline bool bt_known(int64_t value)
{
    return value != BT_UNKNOWN;
}

static inline double bt_ms_to_seconds(int64_t ms)
{
    return bt_known(ms) ? (double)ms / 1000 : NAN;
}

/* `seconds` must be NAN or no more than BT_MAX_TIME_MS allows. */
static inline int64_t bt_seconds_to_ms(double seconds)
{
    return isnan(seconds) ? BT_UNKNOWN : llround(seconds * 1000);
}

/* The least of those that are known. For the greatest, MAX will do. */
static inline int64_t bt_min_known(int64_t a, int64_t b)
{
    return bt_known(a) && bt_known(b) ? MIN(a, b) : MAX(a, b);
}

/* For sorting: negative if `a` is the smaller, and 0 if they are equal. It evaluates both twice. */
#define BT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The sum of those that are known. */
static inline int64_t bt_add_known(int64_t a, int64_t b)
{
    int64_t sum;

    if (!bt_known(a) || !bt_known(b))
        return MAX(a, b);
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* Drops floating-point noise from a figure that is to be shown. */
static inline double bt_round_for_display(double value)
{
    double scale = fabs(value) >= 1e-3 ? 1e6 : 1e15;

    return fabs(value) >= 1e-12 && fabs(value) < 1e9 ? round(value * scale) / scale : value;
}

/* The nearest number of ten digits, if only rounding errors lie between: 0.1 + 0.2 gives 0.3. */
double bt_without_noise(double value);

/* Both take decimal text with optional blanks around it, and leave *out alone on failure. */
bool bt_parse_int(const char *text, int64_t *out);
bool bt_parse_double(const char *text, double *out); /* finite values only */

void bt_append_int(GString *out, int64_t value);
/* The shortest of the usual spellings that reads back as `value`, which must be finite. */
void bt_append_double(GString *out, double value);

/* For people: "850 ms", "12.4 s", "3 min 20 s", "1 h 05 min"; "512 B", "1.5 MiB". */
void bt_append_duration(GString *out, double seconds);
void bt_append_bytes(GString *out, double bytes);
