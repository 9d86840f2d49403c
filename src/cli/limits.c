#include "cli/limits.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/quantity.h"
#include "base/text.h"

#include <inttypes.h>

enum { DAY_SECONDS = 24 * 3600 };

static const BtQuantity count = {"a whole number", {{BT_CHOICES(""), 1}}};

static const struct limit {
    const char *flag, *variable;
    const BtQuantity *quantity;
    int64_t *value, most;
} limits[] = {
    {"max-body", "BUILDTREND_MAX_BODY", &bt_size_quantity, &bt_limits.body_bytes, BT_KIB *BT_TIB},
    {"max-unpacked", "BUILDTREND_MAX_UNPACKED", &bt_size_quantity, &bt_limits.unpacked_bytes,
     BT_KIB *BT_TIB},
    /* Neither libxml2 nor the databases take a value of 10^9 bytes. */
    {"max-field", "BUILDTREND_MAX_FIELD", &bt_size_quantity, &bt_limits.field_bytes, 900 * BT_MIB},
    {"max-nesting", "BUILDTREND_MAX_NESTING", &count, &bt_limits.nesting, 1000},
    {"max-steps", "BUILDTREND_MAX_STEPS", &count, &bt_limits.steps, 1000000000},
    {"max-connections", "BUILDTREND_MAX_CONNECTIONS", &count, &bt_limits.connections, 100000},
    {"max-imports", "BUILDTREND_MAX_IMPORTS", &count, &bt_limits.imports, 1000},
    {"max-queries", "BUILDTREND_MAX_QUERIES", &count, &bt_limits.queries, 1000},
    {"max-wait", "BUILDTREND_MAX_WAIT", &bt_time_quantity, &bt_limits.wait_seconds, DAY_SECONDS},
    {"max-time", "BUILDTREND_MAX_TIME", &bt_time_quantity, &bt_limits.query_seconds, DAY_SECONDS},
    {"max-idle", "BUILDTREND_MAX_IDLE", &bt_time_quantity, &bt_limits.idle_seconds, DAY_SECONDS},
};

static bool read_limit(const struct limit *limit, const BtParams *params, GError **error)
{
    const char *given = bt_params_get(params, limit->flag);
    const char *text = bt_or(given, bt_nonempty(g_getenv(limit->variable)));

    if (!text)
        return true;

    double value = bt_quantity_parse(text, limit->quantity);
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
