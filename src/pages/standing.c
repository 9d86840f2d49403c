#include "pages/standing.h"

#include "analysis/detect/detect.h"

#include <inttypes.h>

BtStanding bt_standing_of(const BtStack *stack)
{
    BtStanding standing = {0};
    guint timed = 0;

    for (guint i = 0; i < stack->points->len; i++) {
        const BtStackPoint *point = bt_stack_point(stack, i);
        const BtBuild *newest = point->point->builds->pdata[0];

        standing.failing = newest->failed ? standing.failing + 1 : 0;
        standing.tests_failed = newest->tests_failed;
        timed += !point->build->failed && !isnan(point->seconds);
    }
    standing.too_short = timed < BT_FEWEST_POINTS;
    return standing;
}

void bt_append_failing(GString *out, BtStanding standing)
{
    if (standing.failing == 1)
        g_string_append(out, "newest run failed");
    else
        g_string_append_printf(out, "last %u commits failed", standing.failing);
}

void bt_append_failed_tests(GString *out, int64_t count)
{
    if (count > 0)
        g_string_append_printf(out, " <span class=\"badge\">%" PRId64 " test%s failed</span>",
                               count, count == 1 ? "" : "s");
}
