#include "base/limits.h"

BtLimits bt_limits = {
    .body_bytes = INT64_C(8) << 30,
    .unpacked_bytes = INT64_C(16) << 30,
    .field_bytes = INT64_C(256) << 20,
    .nesting = 128,
    .steps = 3000000,
    .connections = 400,
    .imports = 4, /* each holds a whole part in memory until it is stored */
    .queries = 8,
    .wait_seconds = 100, /* CTest hangs up after 120 */
    .query_seconds = 120,
    .idle_seconds = 60,
};

bool bt_check_steps(int64_t steps, GError **error)
{
    return steps <= bt_limits.steps ||
           bt_fail(error, BT_ERROR_LIMIT,
                   "the build has more than the limit of %" G_GINT64_FORMAT " steps",
                   bt_limits.steps);
}
