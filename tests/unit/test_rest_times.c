/* Times in CDash's REST API: text that only looks like one is refused, not guessed at. */
#include "cdash/rest/days.h"
#include "cdash/rest/values.h"

static void test_distances(void)
{
    int64_t ms;

    g_assert_true(bt_rest_parse_instant("3 days ago", &ms, NULL));
    g_assert_false(bt_rest_parse_instant("\xFF days ago", &ms, NULL));
    g_assert_false(bt_rest_parse_instant("٣ days ago", &ms, NULL));
}

static void test_nightly_times(void)
{
    BtNightly nightly;

    g_assert_false(bt_nightly_parse("01:00 \xFF", &nightly, NULL));
    g_assert_false(bt_nightly_parse("0٣:00", &nightly, NULL));
    g_assert_false(bt_nightly_parse("01:00 /usr/share/zoneinfo/UTC", &nightly, NULL));
    g_assert_true(bt_nightly_parse("03:00 EST", &nightly, NULL));
    g_assert_cmpint(bt_nightly_start_ms(&nightly, 0), ==, BT_DAY_MS / 3);
    g_time_zone_unref(nightly.zone);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rest/distances", test_distances);
    g_test_add_func("/rest/nightly-times", test_nightly_times);
    return g_test_run();
}
