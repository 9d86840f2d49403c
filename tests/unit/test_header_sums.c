#include "model/header_sums.h"

static void add(BtHeaderSums *sums, const char *key, double seconds)
{
    bt_header_sums_add(sums, &(BtHeader){BT_STEP_HEADER, key, seconds, seconds, 1});
}

static void test_no_key_is_forgotten(void)
{
    enum { KEYS = 200000 };
    g_autoptr(BtHeaderSums) sums = bt_header_sums_new();

    add(sums, "costly.h", 5);
    for (int i = 0; i < KEYS; i++) {
        g_autofree char *key = g_strdup_printf("%d.h", i);
        add(sums, key, 0.001);
    }
    add(sums, "costly.h", 2);

    g_autoptr(GPtrArray) kept = bt_header_sums_list(sums, true);
    const BtHeader *first = kept->pdata[0];
    g_assert_cmpuint(kept->len, ==, KEYS + 1);
    g_assert_cmpstr(first->key, ==, "costly.h");
    g_assert_cmpfloat(first->seconds, ==, 7);
    g_assert_cmpint(first->count, ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/header-sums/no-key-is-forgotten", test_no_key_is_forgotten);
    return g_test_run();
}
