#include "cdash/rest/days.h"

#include "base/text.h"

#include <string.h>

static GTimeZone *find_zone(const char *name)
{
    g_autofree char *epoch = g_strconcat("1970-01-02 00:00:00 ", name, NULL);
    BtTimeSpan span;

    if (bt_time_parse(epoch, &span, NULL)) {
        int minutes = (int)((BT_DAY_MS - span.start_ms) / 60000);
        g_autofree char *offset = g_strdup_printf("%c%02d:%02d", minutes < 0 ? '-' : '+',
                                                  ABS(minutes) / 60, ABS(minutes) % 60);
        return g_time_zone_new(offset);
    }
    /* GLib would open it as a file. */
    if (g_path_is_absolute(name))
        return NULL;
    /* GLib gives UTC for a name that it does not know. */
    g_autoptr(GTimeZone) zone = g_time_zone_new(name);
    bool known = strstr(name, "UTC") || !bt_equal(g_time_zone_get_abbreviation(zone, 0), "UTC");
    return known ? g_steal_pointer(&zone) : NULL;
}

bool bt_nightly_parse(const char *text, BtNightly *out, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^ *([01]?\\d|2[0-3]):([0-5]\\d):?([0-5]\\d|) *([-+:/\\w]*) *$", text, G_REGEX_RAW, 0);

    out->zone = g_strv_length(parts) > 4 ? find_zone(bt_or(parts[4], "UTC")) : NULL;
    if (!out->zone)
        return bt_fail(error, BT_ERROR_INPUT,
                       "the project's nightly time '%s' is not HH:MM:SS with a known zone", text);
    out->hour = (int)g_ascii_strtoll(parts[1], NULL, 10);
    out->minute = (int)g_ascii_strtoll(parts[2], NULL, 10);
    out->second = (int)g_ascii_strtoll(parts[3], NULL, 10);
    return true;
}

int64_t bt_nightly_start_ms(const BtNightly *nightly, int64_t day)
{
    int second_of_day = (nightly->hour * 60 + nightly->minute) * 60 + nightly->second;
    gint64 local = (day - (nightly->hour >= 12)) * (BT_DAY_MS / 1000) + second_of_day;
    int interval = g_time_zone_adjust_time(nightly->zone, G_TIME_TYPE_DAYLIGHT, &local);

    return (local - g_time_zone_get_offset(nightly->zone, interval)) * 1000;
}

int64_t bt_nightly_day_of(const BtNightly *nightly, int64_t ms)
{
    int64_t day = ms / BT_DAY_MS + 2;

    while (bt_nightly_start_ms(nightly, day) > ms)
        day--;
    return day;
}
