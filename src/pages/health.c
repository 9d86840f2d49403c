#include "pages/health.h"

#include "analysis/detect/detect.h"

#include <inttypes.h>

BtJobHealth bt_job_health(const BtStack *stack)
{
    BtJobHealth health = {0};
    guint timed = 0;

    for (guint i = 0; i < stack->points->len; i++) {
        const BtStackPoint *point = bt_stack_point(stack, i);
        const BtBuild *newest = point->point->builds->pdata[0];

        health.failing = newest->failed ? health.failing + 1 : 0;
        health.tests_failed = newest->tests_failed;
        timed += !point->build->failed && !isnan(point->seconds);
    }
    health.too_short = timed < BT_MIN_POINTS;
    return health;
}

void bt_append_failing(GString *out, BtJobHealth health)
{
    if (health.failing == 1)
        g_string_append(out, "newest run failed");
    else
        g_string_append_printf(out, "last %u commits failed", health.failing);
}

void bt_append_failed_tests(GString *out, int64_t count)
{
    if (count > 0)
        g_string_append_printf(out, " <span class=\"badge\">%" PRId64 " test%s failed</span>",
                               count, count == 1 ? "" : "s");
}
