#include "cdash/rest/values.h"

#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"

#include <inttypes.h>
#include <string.h>

const char *bt_rest_param(GHashTable *query, const char *name)
{
    return bt_nonempty(g_hash_table_lookup(query, name));
}

bool bt_rest_count_param(GHashTable *query, const char *name, int64_t *out, GError **error)
{
    const char *text = bt_or(bt_rest_param(query, name), "0");

    return (bt_parse_int(text, out) && *out >= 0) ||
           bt_fail(error, BT_ERROR_USAGE, "%s: '%s' is not a whole number of 0 or more", name,
                   text);
}

static const struct {
    const char *suffix;
    int64_t ms;
} duration_units[] = {{"d", BT_DAY_MS}, {"h", 3600000}, {"m", 60000}, {"s", 1000}, {"ms", 1}};

bool bt_rest_parse_duration(const char *text, double *seconds)
{
    double total = NAN;

    if (bt_parse_double(text, seconds))
        return true;
    while (*(text += strspn(text, " "))) {
        char *unit;
        double count = g_ascii_strtod(text, &unit);
        size_t i = G_N_ELEMENTS(duration_units);
        while (i > 0 && !g_str_has_prefix(unit, duration_units[i - 1].suffix))
            i--;
        if (unit == text || i-- == 0 || !isfinite(count))
            return false;
        total = (isnan(total) ? 0 : total) + count * (double)duration_units[i].ms / 1000;
        text = unit + strlen(duration_units[i].suffix);
    }
    *seconds = total;
    return isfinite(total);
}

/* NULL if `text` is no distance from now, or leads out of the calendar. */
static GDateTime *parse_distance(const char *text)
{
    static const struct {
        const char *name;
        int months, days, seconds;
    } units[] = {{"year", 12},         {"month", 1},      {"week", 0, 7},  {"day", 0, 1},
                 {"hour", 0, 0, 3600}, {"min", 0, 0, 60}, {"sec", 0, 0, 1}};
    g_auto(GStrv) parts = g_regex_split_simple(
        "^([-+]?\\d{1,6}|last|next) *(year|month|week|day|hour|min|sec)(?:ute|ond)?s?( +ago|)$",
        text, G_REGEX_RAW, 0);

    if (g_strv_length(parts) < 4)
        return NULL;
    int64_t count = bt_equal(parts[1], "last") ? -1 : 1;
    if (!g_ascii_isalpha(*parts[1]))
        count = g_ascii_strtoll(parts[1], NULL, 10);
    int n = (int)(*parts[3] ? -count : count);
    size_t i = 0;
    while (!bt_equal(units[i].name, parts[2]))
        i++;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    if (units[i].months)
        return ABS(n) < 10000 ? g_date_time_add_months(now, n * units[i].months) : NULL;
    return g_date_time_add_seconds(now, n * (units[i].days * 86400.0 + units[i].seconds));
}

bool bt_rest_parse_instant(const char *text, int64_t *ms, GError **error)
{
    g_autofree char *words = g_strstrip(g_ascii_strdown(text, -1));
    g_autoptr(GDateTime) moved = parse_distance(words);
    int64_t now = bt_now_ms(), midnight = now - now % BT_DAY_MS;
    BtTimeSpan span;

    if (moved)
        *ms = g_date_time_to_unix(moved) * 1000;
    else if (bt_equal(words, "now"))
        *ms = now;
    else if (bt_equal(words, "today"))
        *ms = midnight;
    else if (bt_equal(words, "yesterday"))
        *ms = midnight - BT_DAY_MS;
    else if (bt_equal(words, "tomorrow"))
        *ms = midnight + BT_DAY_MS;
    else if (bt_time_parse(text, &span, error))
        *ms = span.start_ms;
    else
        return false;
    return true;
}

json_t *bt_rest_count(int64_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

json_t *bt_rest_real(double number)
{
    return isnan(number) ? json_null() : json_real(MIN(number, G_MAXDOUBLE));
}

json_t *bt_rest_duration(double seconds)
{
    if (!(seconds >= 0))
        return json_null();
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t ms = llround(MIN(seconds, 1e15) * 1000);

    for (size_t i = 0; i < G_N_ELEMENTS(duration_units); i++) {
        if (ms >= duration_units[i].ms)
            g_string_append_printf(text, "%s%" PRId64 "%s", text->len ? " " : "",
                                   ms / duration_units[i].ms, duration_units[i].suffix);
        ms %= duration_units[i].ms;
    }
    return json_string(bt_or(text->str, "0s"));
}

json_t *bt_rest_time(int64_t ms, const char *format)
{
    g_autofree char *text = bt_time_format(ms, format);

    return json_string(bt_or(text, ""));
}

json_t *bt_rest_link(const char *folder, int64_t id)
{
    g_autofree char *text = g_strdup_printf("%s/%" PRId64, folder, id);

    return json_string(text);
}

char *bt_rest_join_labels(const char *const *labels)
{
    return labels ? g_strjoinv(", ", (char **)labels) : g_strdup("");
}
