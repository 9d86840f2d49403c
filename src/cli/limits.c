#include "cli/limits.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define TIB (KIB * GIB)

enum { DAY_SECONDS = 24 * 3600 };

typedef struct {
    const char *wanted; /* for messages */
    struct {
        const char *const *spellings; /* in lower case; a row with none ends the table */
        int64_t factor;
    } units[6];
} Quantity;

static const Quantity size = {
    "a size such as 500M or 8G, in bytes",
    {
        {BT_CHOICES("", "b"), 1},
        {BT_CHOICES("k", "kb", "kib"), KIB},
        {BT_CHOICES("m", "mb", "mib"), MIB},
        {BT_CHOICES("g", "gb", "gib"), GIB},
        {BT_CHOICES("t", "tb", "tib"), TIB},
    },
};
static const Quantity duration = {
    "a time such as 30s or 2m, in seconds",
    {{BT_CHOICES("", "s"), 1}, {BT_CHOICES("m", "min"), 60}, {BT_CHOICES("h"), 3600}},
};
static const Quantity count = {"a whole number", {{BT_CHOICES(""), 1}}};

static const struct limit {
    const char *flag, *variable;
    const Quantity *quantity;
    int64_t *value, most;
} limits[] = {
    {"max-body", "BUILDTREND_MAX_BODY", &size, &bt_limits.body_bytes, KIB *TIB},
    {"max-unpacked", "BUILDTREND_MAX_UNPACKED", &size, &bt_limits.unpacked_bytes, KIB *TIB},
    /* Neither libxml2 nor the databases take a value of 10^9 bytes. */
    {"max-field", "BUILDTREND_MAX_FIELD", &size, &bt_limits.field_bytes, 900 * MIB},
    {"max-nesting", "BUILDTREND_MAX_NESTING", &count, &bt_limits.nesting, 1000},
    {"max-connections", "BUILDTREND_MAX_CONNECTIONS", &count, &bt_limits.connections, 100000},
    {"max-imports", "BUILDTREND_MAX_IMPORTS", &count, &bt_limits.imports, 1000},
    {"max-queries", "BUILDTREND_MAX_QUERIES", &count, &bt_limits.queries, 1000},
    {"max-wait", "BUILDTREND_MAX_WAIT", &duration, &bt_limits.wait_seconds, DAY_SECONDS},
    {"max-idle", "BUILDTREND_MAX_IDLE", &duration, &bt_limits.idle_seconds, DAY_SECONDS},
};

/* A number and then a unit, in the smallest unit; else NAN. */
static double parse(const char *text, const Quantity *quantity)
{
    size_t length = strspn(text, " 0123456789.");
    g_autofree char *digits = g_strndup(text, length);
    g_autofree char *unit = g_strchomp(g_ascii_strdown(text + length, -1));
    double number;

    if (!bt_parse_double(digits, &number))
        return NAN;
    for (size_t i = 0; quantity->units[i].spellings; i++) {
        if (g_strv_contains(quantity->units[i].spellings, unit))
            return *unit || number == floor(number) ? number * quantity->units[i].factor : NAN;
    }
    return NAN;
}

static bool read_limit(const struct limit *limit, const BtParams *params, GError **error)
{
    const char *given = bt_params_get(params, limit->flag);
    const char *text = bt_or(given, bt_nonempty(g_getenv(limit->variable)));

    if (!text)
        return true;

    double value = parse(text, limit->quantity);
    if (!(value >= 1 && value <= (double)limit->most))
        return bt_fail(error, BT_ERROR_USAGE, "%s%s takes %s from 1 to %" PRId64 ", not '%s'",
                       given ? "--" : "", given ? limit->flag : limit->variable,
                       limit->quantity->wanted, limit->most, text);
    *limit->value = llround(value);
    return true;
}

bool bt_cli_read_limits(const BtParams *params, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (bt_params_find(params, limits[i].flag, NULL) && !read_limit(&limits[i], params, error))
            return false;
    }
    return true;
}
