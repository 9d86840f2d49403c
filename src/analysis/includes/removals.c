#include "analysis/includes/removals.h"

#include "base/each.h"

#include <string.h>

enum { MAX_REMOVALS = 32 };
#define NEARLY_ALL 0.8

typedef struct {
    BtHeaderCosts *costs;
    GArray *removals;
    /* What removal k saves behind the line of removal i. */
    double behind[MAX_REMOVALS][MAX_REMOVALS];
} Search;

/* A source has its includes because it uses them, and a precompiled header to save time. */
static bool may_be_removed(const BtHeaderCosts *costs, guint index)
{
    const BtIncludeLine *line = &costs->lines->lines[index];
    const BtEvidence *evidence = costs->work->evidence;

    return !costs->of_lines[index].is_in_source &&
           !bt_is_source(bt_input_file(evidence, line->includer)->path) &&
           !bt_unit_is_precompiled(costs->unit, line->includer) &&
           bt_is_own_file(bt_input_file(evidence, line->includer)->path) &&
           bt_is_header(bt_input_file(evidence, line->header)->path);
}

static int largest_first(const void *a, const void *b)
{
    return BT_COMPARE(((const BtRemoval *)b)->seconds, ((const BtRemoval *)a)->seconds);
}

static void clear_removal(void *data)
{
    BtRemoval *removal = data;

    g_clear_pointer(&removal->of_items, g_free);
    g_clear_pointer(&removal->readers, g_array_unref);
}

static GArray *choose(const BtHeaderCosts *costs, double least_seconds)
{
    GArray *removals = g_array_new(false, false, sizeof(BtRemoval));

    for (guint i = 0; i < costs->lines->count; i++) {
        BtRemoval it = {.line = i,
                        .seconds = costs->of_lines[i].saves_seconds,
                        .savers = costs->of_lines[i].savers,
                        .overlaps = BT_NO_LINE};
        if (it.seconds >= least_seconds && may_be_removed(costs, i))
            g_array_append_val(removals, it);
    }
    g_array_sort(removals, largest_first);
    g_array_set_size(removals, MIN(removals->len, MAX_REMOVALS));
    g_array_set_clear_func(removals, clear_removal);
    BT_EACH (BtRemoval, it, removals) {
        it->seconds = 0;
        it->of_items = g_new0(double, costs->work->count);
        it->readers = g_array_new(false, false, sizeof(guint));
    }
    return removals;
}

static void add_savings(Search *search)
{
    const BtHeaderCosts *costs = search->costs;
    const BtSaving *savings = (const BtSaving *)(void *)costs->savings->data;
    g_autofree guint8 *chosen = g_new0(guint8, costs->lines->count); /* a line's removal, from 1 */

    for (guint i = 0; i < search->removals->len; i++)
        chosen[g_array_index(search->removals, BtRemoval, i).line] = (guint8)(i + 1);
    BT_EACH (const BtSaving, it, costs->savings) {
        if (!chosen[it->line])
            continue;
        BtRemoval *removal = &g_array_index(search->removals, BtRemoval, chosen[it->line] - 1);
        if (!bt_was_cached(&costs->work->items[it->item]))
            removal->seconds += removal->of_items[it->item] = it->seconds;
        for (guint up = it->outer; up; up = savings[up - 1].outer) {
            if (chosen[savings[up - 1].line])
                search->behind[chosen[savings[up - 1].line] - 1][chosen[it->line] - 1] +=
                    it->seconds;
        }
    }
}

static void add_readers(Search *search)
{
    const BtHeaderCosts *costs = search->costs;

    for (guint item = 0; search->removals->len > 0 && item < costs->work->count; item++) {
        if (!bt_unit_list_files(costs->unit, &costs->work->items[item]))
            continue;
        BT_EACH (BtRemoval, it, search->removals) {
            if (bt_unit_find(costs->unit, costs->lines->lines[it->line].includer))
                g_array_append_val(it->readers, item);
        }
    }
}

static double uncached_seconds(const Search *search, guint removal)
{
    return search->costs->of_lines[g_array_index(search->removals, BtRemoval, removal).line]
        .saves_seconds;
}

/* Of two lines on one path, the inner one comes first if it saves nearly as much. */
static void find_overlaps(Search *search)
{
    BtRemoval *removals = (BtRemoval *)(void *)search->removals->data;
    guint count = search->removals->len;

    for (guint outer = 0; outer < count; outer++) {
        for (guint inner = 0; inner < count; inner++) {
            if (search->behind[outer][inner] >= NEARLY_ALL * uncached_seconds(search, outer))
                removals[outer].overlaps = removals[inner].line;
        }
    }
    for (guint inner = 0; inner < count; inner++) {
        for (guint outer = 0; outer < count && removals[inner].overlaps == BT_NO_LINE; outer++) {
            if (removals[outer].overlaps == BT_NO_LINE &&
                search->behind[outer][inner] > (1 - NEARLY_ALL) * uncached_seconds(search, inner))
                removals[inner].overlaps = removals[outer].line;
        }
    }
}

GArray *bt_find_removals(BtHeaderCosts *costs, double least_seconds)
{
    Search search = {costs, choose(costs, least_seconds)};

    add_savings(&search);
    add_readers(&search);
    find_overlaps(&search);
    return search.removals;
}
