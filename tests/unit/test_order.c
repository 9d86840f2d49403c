#include "analysis/order.h"

/* Commits are "sha:parents:first seen", and one that was never seen was not built. */
static const struct order_case {
    const char *path, *commits, *want;
} cases[] = {
    {"/order/by-first-seen", "b::2,a::1,c::3", "a b c"},
    {"/order/ancestry-beats-time", "a::3,b:a:1,c:b:2", "a b c"},
    {"/order/late-result-before-a-gap", "a::1,b:a:5,e:d:2,f:e:3", "a b e(1) f"},
    {"/order/counts-unbuilt-commits", "a::1,b:a:,c:b:,d:c:2", "a d(2)"},
    {"/order/pushed-over", "a::1,old:a:2,new:a:3,b:new:4", "a new b"},
    {"/order/pushed-over-before-a-gap", "a::1,old:a:2,new:a:3,z:y:4", "a new z(1)"},
    {"/order/merged-is-kept", "a::1,side:a:2,b:a:3,merge:b side:4", "a b side merge"},
    {"/order/circle", "a:b:1,b:a:2", "a b"},
};

static void check_order(const void *data)
{
    const struct order_case *c = data;
    g_auto(GStrv) fields = g_strsplit_set(c->commits, ":,", -1);
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    g_autoptr(GString) got = g_string_new(NULL);

    for (char **field = fields; *field; field += 3) {
        BtRevision *revision = g_new(BtRevision, 1);
        *revision = BT_REVISION_INIT;
        revision->sha = field[0];
        revision->parents = field[1];
        g_ptr_array_add(known, revision);
        if (bt_parse_int(field[2], &revision->first_seen_ms))
            g_ptr_array_add(built, revision);
    }
    g_autoptr(GArray) order = bt_order_commits(known, built);
    for (guint i = 0; i < order->len; i++) {
        const BtOrdered *ordered = &g_array_index(order, BtOrdered, i);
        g_string_append_printf(got, "%s%s", i ? " " : "", ordered->revision->sha);
        if (ordered->skipped)
            g_string_append_printf(got, "(%d)", ordered->skipped);
    }
    g_assert_cmpstr(got->str, ==, c->want);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check_order);
    return g_test_run();
}
