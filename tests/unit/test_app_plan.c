#include "pages/app_plan.h"

/* Gives the ids that fit, with a bar after each round. */
static char *take_all(const BtAppItem *items, guint count, BtAppBudget budget)
{
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(BtAppItem));
    GString *taken = g_string_new(NULL);

    g_array_append_vals(waiting, items, count);
    while (waiting->len > 0) {
        g_autoptr(GArray) round = bt_app_take_round(waiting, &budget);

        for (guint i = 0; i < round->len; i++) {
            const BtAppItem *item = &g_array_index(round, BtAppItem, i);
            g_string_append_printf(taken, "%d", (int)item->build);
            budget.bytes -= item->bytes;
        }
        g_string_append_c(taken, '|');
    }
    return g_string_free(taken, false);
}

/* Builds 1 and 2 are of a large job, 3 and 4 of a small one. */
static const BtAppItem items[] = {
    {2, .rank = 2, .steps = 100, .bytes = 1000},
    {1, .rank = 1, .steps = 100, .bytes = 1000},
    {4, .rank = 2, .steps = 10, .bytes = 100},
    {3, .rank = 1, .steps = 10, .bytes = 100},
};

static const struct budget_case {
    const char *path;
    BtAppBudget budget;
    const char *want;
} cases[] = {
    {"/budget/just-enough", {220, 2200}, "31|42|"},
    {"/budget/a-step-short", {219, 2200}, "31|4|"},
    {"/budget/a-byte-short", {220, 2199}, "31|4|"},
    {"/budget/newer-first", {110, 2200}, "31||"},
    {"/budget/small-job-goes-on", {220, 1050}, "3|4|"},
    {"/budget/overspent", {-5, 2200}, "||"},
};

static void check_budget(const void *data)
{
    const struct budget_case *c = data;
    g_autofree char *taken = take_all(items, G_N_ELEMENTS(items), c->budget);

    g_assert_cmpstr(taken, ==, c->want);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check_budget);
    return g_test_run();
}
