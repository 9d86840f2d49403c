#include "base/timestamp.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>
#include <time.h>

#define CLOCK                                                                                      \
    "(?:[-T_, ]+(?<hour>\\d\\d|\\d(?=:))[:.]?(?<minute>\\d\\d)"                                    \
    "(?::?(?<second>\\d\\d)(?:[.,](?<fraction>\\d+))?)?)?"
#define ZONE                                                                                       \
    " *(?:(?<zone>[a-z]{1,4})|(?:UTC|GMT)?(?<sign>[-+ ])(?<zh>\\d\\d):?(?<zm>\\d\\d)?)?"           \
    "(?:-[a-z].*)?$" /* what follows the time in a CTest stamp */

enum { MOST_ZONE_HOURS = 14 };

static const char *const spellings[] = {
    "^(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)" CLOCK ZONE,
    "^(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)" CLOCK ZONE,
    "^(?:[a-z]{3},? )?(?<month>[a-z]{3})[a-z]* +(?<day>\\d\\d?),? (?<year>\\d{4})" CLOCK ZONE,
    "^(?:[a-z]{3},? )?(?<day>\\d\\d?) (?<month>[a-z]{3})[a-z]* (?<year>\\d{4})" CLOCK ZONE,
};

static const struct {
    const char *name;
    int hours;
} zones[] = {{"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"EST", -5}, {"EDT", -4},
             {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8},
             {"PDT", -7}, {"CET", 1},  {"CEST", 2}, {"BST", 1},  {"JST", 9}};

int64_t bt_now_ms(void)
{
    return g_get_real_time() / 1000;
}

int64_t bt_time_after(int64_t start_ms, double seconds)
{
    if (!bt_known(start_ms) || isnan(seconds))
        return BT_UNKNOWN;
    return MIN(start_ms + bt_seconds_to_ms(seconds), BT_MAX_TIME_MS);
}

static GRegex *const *compiled_spellings(void)
{
    static GRegex *compiled[G_N_ELEMENTS(spellings) + 1];
    static GMutex lock;

    g_mutex_lock(&lock);
    for (size_t i = 0; i < G_N_ELEMENTS(spellings) && !compiled[i]; i++)
        compiled[i] = g_regex_new(spellings[i], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_mutex_unlock(&lock);
    return compiled;
}

static int number_in(const GMatchInfo *match, const char *group, int absent)
{
    g_autofree char *text = g_match_info_fetch_named(match, group);
    int64_t value = absent;

    if (text)
        bt_parse_int(text, &value);
    return (int)value;
}

static int month_in(const GMatchInfo *match)
{
    static const char names[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    g_autofree char *text = g_match_info_fetch_named(match, "month");

    for (int month = 1; month <= 12; month++) {
        if (g_ascii_strncasecmp(text, names + 3 * (month - 1), 3) == 0)
            return month;
    }
    return number_in(match, "month", 0);
}

static bool zone_minutes_in(const GMatchInfo *match, int *minutes)
{
    g_autofree char *zone = g_match_info_fetch_named(match, "zone");
    g_autofree char *sign = g_match_info_fetch_named(match, "sign");
    int hours = number_in(match, "zh", 0), rest = number_in(match, "zm", 0);

    /* A blank stands for '+' too, since that is what an unescaped one becomes in a URL. But after
     * a bare date, "04" is more likely an hour. */
    if (hours > MOST_ZONE_HOURS || rest > 59 ||
        (bt_equal(sign, " ") && number_in(match, "hour", -1) < 0))
        return false;
    *minutes = (bt_equal(sign, "-") ? -1 : 1) * (hours * 60 + rest);
    for (size_t i = 0; bt_nonempty(zone) && i < G_N_ELEMENTS(zones); i++) {
        if (g_ascii_strcasecmp(zone, zones[i].name) == 0) {
            *minutes = zones[i].hours * 60;
            return true;
        }
    }
    return !bt_nonempty(zone);
}

static bool span_in(const GMatchInfo *match, BtTimeSpan *out)
{
    int hour = number_in(match, "hour", -1), second = number_in(match, "second", -1), offset;
    g_autofree char *fraction = g_match_info_fetch_named(match, "fraction");
    g_autoptr(GDateTime) time = g_date_time_new_utc(number_in(match, "year", 0), month_in(match),
                                                    number_in(match, "day", 0), MAX(hour, 0),
                                                    number_in(match, "minute", 0), MAX(second, 0));

    if (!time || !zone_minutes_in(match, &offset))
        return false;
    /* The zone may lead out of the years 1 to 9999. */
    g_autoptr(GDateTime) utc = g_date_time_add_minutes(time, -offset);
    if (!utc)
        return false;
    out->start_ms = g_date_time_to_unix(utc) * 1000;
    out->length_ms = hour < 0 ? BT_DAY_MS : second < 0 ? 60000 : 1000;
    for (const char *digit = bt_or(fraction, ""); *digit && out->length_ms > 1; digit++) {
        out->length_ms /= 10;
        out->start_ms += (*digit - '0') * out->length_ms;
    }
    return true;
}

bool bt_time_parse(const char *text, BtTimeSpan *out, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    double seconds;

    for (GRegex *const *spelling = compiled_spellings(); *spelling; spelling++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(*spelling, trimmed, 0, &match) && span_in(match, out))
            return true;
    }
    /* Short numbers are more likely a year or a mistyped date than an instant in 1970. */
    if (bt_parse_double(trimmed, &seconds) && seconds >= 1e8 && seconds * 1000 <= BT_MAX_TIME_MS) {
        *out = (BtTimeSpan){llround(seconds * 1000), seconds == floor(seconds) ? 1000 : 1};
        return true;
    }
    return bt_fail(error, BT_ERROR_INPUT,
                   "'%.60s' is not a time; write it as 2026-03-10T04:00:00Z, 2026-03-10 or epoch "
                   "seconds",
                   text);
}

bool bt_time_parse_event(const char *text, BtTimeSpan *out, GError **error)
{
    return bt_time_parse(text, out, error) &&
           (out->start_ms >= 0 || bt_fail(error, BT_ERROR_INPUT, "'%.60s' is before 1970", text));
}

static void put_digits(char *at, int count, int value)
{
    for (; count > 0; value /= 10)
        at[--count] = (char)('0' + value % 10);
}

void bt_append_time(GString *out, int64_t ms)
{
    char text[] = "0000-00-00T00:00:00.000";
    struct tm parts;

    ms = CLAMP(ms, 0, BT_MAX_TIME_MS);
    gmtime_r(&(time_t){ms / 1000}, &parts);
    put_digits(text, 4, parts.tm_year + 1900);
    put_digits(text + 5, 2, parts.tm_mon + 1);
    put_digits(text + 8, 2, parts.tm_mday);
    put_digits(text + 11, 2, parts.tm_hour);
    put_digits(text + 14, 2, parts.tm_min);
    put_digits(text + 17, 2, parts.tm_sec);
    put_digits(text + 20, 3, (int)(ms % 1000));
    g_string_append_c(g_string_append_len(out, text, ms % 1000 ? 23 : 19), 'Z');
}

char *bt_time_format(int64_t ms, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(CLAMP(ms, 0, BT_MAX_TIME_MS) / 1000);

    return g_date_time_format(time, format);
}
