#include "base/timestamp.h"

static const struct time_case {
    const char *text, *want; /* NULL: must be refused */
    int64_t length_ms;
} cases[] = {
    {"2026-03-10T04:05:06Z", "2026-03-10T04:05:06Z", 1000},
    {"2026-03-10T04:05:06.617000Z", "2026-03-10T04:05:06.617Z", 1},
    {"2026-03-10T06:05:06+02:00", "2026-03-10T04:05:06Z", 1000},
    {"2026-03-10T06:05:06 02:00", "2026-03-10T04:05:06Z", 1000},
    {"2026-03-09 23:05:06 -0500", "2026-03-10T04:05:06Z", 1000},
    {"2026-03-09T23:05:06 EST", "2026-03-10T04:05:06Z", 1000},
    {"2026-03-10 04:05", "2026-03-10T04:05:00Z", 60000},
    {"20260310-0405", "2026-03-10T04:05:00Z", 60000},
    {"20260310-0405-Nightly", "2026-03-10T04:05:00Z", 60000},
    {"Mar 10, 2026 - 04:05 UTC", "2026-03-10T04:05:00Z", 60000},
    {"Tue, 10 Mar 2026 04:05:06 GMT", "2026-03-10T04:05:06Z", 1000},
    {" 2026-03-10 ", "2026-03-10T00:00:00Z", BT_DAY_MS},
    {"20260310", "2026-03-10T00:00:00Z", BT_DAY_MS},
    {"1773115506", "2026-03-10T04:05:06Z", 1000},
    {"1701011200", "2023-11-26T15:06:40Z", 1000},
    {"03/10/2026"},
    {"2026-02-30"},
    {"2026-03-10 04"},
    {"2026-03-10 04:05 2026"},
    {"2026-03-10T04:05+01:75"},
    {"2026-03-10 25:00"},
    {"2026-03-10 04:05 XYZ"},
    {"9999-12-31 23:00 EST"},
    {"0001-01-01 00:00 CET"},
    {"2026"},
    {""},
};

static void check_time(const void *data)
{
    const struct time_case *c = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) got = g_string_new(NULL);
    BtTimeSpan span;

    g_assert_cmpint(bt_time_parse(c->text, &span, &error), ==, c->want != NULL);
    if (!c->want) {
        g_assert_error(error, BT_ERROR, BT_ERROR_INPUT);
        return;
    }
    bt_append_time(got, span.start_ms);
    g_assert_cmpstr(got->str, ==, c->want);
    g_assert_cmpint(span.length_ms, ==, c->length_ms);
}

static void test_only_a_bound_may_be_before_1970(void)
{
    BtTimeSpan span;

    g_assert_true(bt_time_parse("17300125", &span, NULL));
    g_assert_false(bt_time_parse_event("17300125", &span, NULL));
    g_assert_false(bt_time_parse_event("1970-01-01 00:00 CET", &span, NULL));
    g_assert_true(bt_time_parse_event("1970-01-01", &span, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_uri_escape_string(cases[i].text, NULL, false);
        g_autofree char *path = g_strconcat("/time/is-", name, NULL);
        g_test_add_data_func(path, &cases[i], check_time);
    }
    g_test_add_func("/time/only-a-bound-may-be-before-1970", test_only_a_bound_may_be_before_1970);
    return g_test_run();
}
