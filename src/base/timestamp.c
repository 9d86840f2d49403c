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

static const char spellings[] =
    "^(?:(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)"
    "|(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)"
    "|(?:[a-z]{3},? )?(?<month>[a-z]{3})[a-z]* +(?<day>\\d\\d?),? (?<year>\\d{4})"
    "|(?:[a-z]{3},? )?(?<day>\\d\\d?) (?<month>[a-z]{3})[a-z]* (?<year>\\d{4}))" CLOCK ZONE;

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

int64_t bt_time_from_local(int64_t ms, const char *zone_name)
{
    /* GLib would open a path as a file. */
    if (zone_name && (!g_ascii_isalpha(*zone_name) || strchr(zone_name, '.')))
        return ms;
    g_autoptr(GTimeZone) zone =
        zone_name ? g_time_zone_new(bt_or(bt_text_after(zone_name, "GMT"), zone_name))
                  : g_time_zone_new_local();
    gint64 local = ms / 1000;
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_STANDARD, &local);

    return MIN(ms - g_time_zone_get_offset(zone, interval) * INT64_C(1000), BT_MAX_TIME_MS);
}

int64_t bt_time_after(int64_t start_ms, double seconds)
{
    if (!bt_known(start_ms) || isnan(seconds))
        return BT_UNKNOWN;
    return MIN(start_ms + bt_seconds_to_ms(seconds), BT_MAX_TIME_MS);
}

static void *compile(void *pattern)
{
    return g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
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

/* As ISO 8601 has it, or NULL if it is none. */
static char *zone_in(const GMatchInfo *match)
{
    g_autofree char *name = g_match_info_fetch_named(match, "zone");
    g_autofree char *sign = g_match_info_fetch_named(match, "sign");
    int hours = number_in(match, "zh", 0);

    /* A blank stands for '+' too, since that is what an unescaped one becomes in a URL. But after
     * a bare date, "04" is more likely an hour. */
    if (hours > MOST_ZONE_HOURS || (bt_equal(sign, " ") && number_in(match, "hour", -1) < 0))
        return NULL;
    if (bt_nonempty(sign))
        return g_strdup_printf("%c%02d:%02d", *sign == '-' ? '-' : '+', hours,
                               number_in(match, "zm", 0));
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        if (g_ascii_strcasecmp(bt_or(name, "Z"), zones[i].name) == 0)
            return zones[i].hours ? g_strdup_printf("%+03d", zones[i].hours) : g_strdup("Z");
    }
    return NULL;
}

/* Writes the match as ISO 8601, for GLib to read. */
static bool span_in(const GMatchInfo *match, BtTimeSpan *out)
{
    int hour = number_in(match, "hour", -1), second = number_in(match, "second", -1);
    g_autofree char *fraction = g_match_info_fetch_named(match, "fraction");
    g_autofree char *zone = zone_in(match);
    g_autofree char *iso = g_strdup_printf(
        "%04d-%02d-%02dT%02d:%02d:%02d.%.3s%s", number_in(match, "year", 0), month_in(match),
        number_in(match, "day", 0), MAX(hour, 0), number_in(match, "minute", 0), MAX(second, 0),
        bt_or(fraction, "0"), bt_or(zone, ""));
    g_autoptr(GDateTime) time = zone ? g_date_time_new_from_iso8601(iso, NULL) : NULL;
    /* The zone may lead out of the years 1 to 9999. */
    g_autoptr(GDateTime) utc = time ? g_date_time_to_utc(time) : NULL;

    if (!utc)
        return false;
    out->start_ms =
        g_date_time_to_unix(utc) * 1000 + (g_date_time_get_microsecond(utc) + 500) / 1000;
    out->length_ms = hour < 0 ? BT_DAY_MS : second < 0 ? 60000 : 1000;
    for (size_t i = strlen(bt_or(fraction, "")); i > 0 && out->length_ms > 1; i--)
        out->length_ms /= 10;
    return true;
}

bool bt_time_parse(const char *text, BtTimeSpan *out, GError **error)
{
    static GOnce compiled = G_ONCE_INIT;
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_autoptr(GMatchInfo) match = NULL;
    double seconds;

    if (g_regex_match(g_once(&compiled, compile, (void *)spellings), trimmed, 0, &match) &&
        span_in(match, out))
        return true;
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

void bt_append_time(GString *out, int64_t ms)
{
    char text[sizeof "0000-00-00T00:00:00"];
    struct tm parts;

    ms = CLAMP(ms, 0, BT_MAX_TIME_MS);
    strftime(text, sizeof text, "%FT%T", gmtime_r(&(time_t){ms / 1000}, &parts));
    g_string_append(out, text);
    if (ms % 1000)
        g_string_append_printf(out, ".%03d", (int)(ms % 1000));
    g_string_append_c(out, 'Z');
}

char *bt_time_format(int64_t ms, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(CLAMP(ms, 0, BT_MAX_TIME_MS) / 1000);

    return g_date_time_format(time, format);
}
