#include "analysis/includes/removals.h"

#include "base/deadline.h"
#include "base/each.h"

#include <string.h>

enum { MOST_REMOVALS = 32 };
#define NEARLY_ALL 0.8

typedef struct {
    BtHeaderCosts *costs;
    GArray *removals;
    /* What removal k saves behind the line of removal i. */
    double behind[MOST_REMOVALS][MOST_REMOVALS];
} Search;

/* A source has its includes because it uses them. */
static bool may_be_removed(const BtHeaderCosts *costs, guint index)
{
    const BtIncludeLine *line = &costs->lines->lines[index];
    const BtEvidence *evidence = costs->work->evidence;

    return !costs->of_lines[index].is_in_source &&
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
    g_array_set_size(removals, MIN(removals->len, MOST_REMOVALS));
    g_array_set_clear_func(removals, clear_removal);
    BT_EACH (BtRemoval, it, removals) {
        it->seconds = 0;
        it->of_items = g_new0(double, costs->work->count);
        it->readers = g_array_new(false, false, sizeof(guint));
    }
    return removals;
}

static void add_compile(Search *search, guint item)
{
    BtHeaderCosts *costs = search->costs;
    const BtUnitNode *nodes = costs->unit->nodes;
    BtRemoval *removals = (BtRemoval *)(void *)search->removals->data;
    guint count = search->removals->len, found[MOST_REMOVALS];
    bool any = false;

    for (guint i = 0; i < count; i++) {
        const BtIncludeLine *line = &costs->lines->lines[removals[i].line];

        if (bt_unit_find(costs->unit, line->includer))
            g_array_append_val(removals[i].readers, item);
        found[i] = bt_unit_find(costs->unit, line->header);
        found[i] = nodes[found[i]].line == removals[i].line ? found[i] : 0;
        any |= found[i] != 0;
    }
    if (!any)
        return;
    bt_header_costs_dominate(costs);
    for (guint k = 0; k < count; k++) {
        double saved = nodes[found[k]].has_one_line ? fmax(costs->dominated[found[k]], 0) : 0;

        if (!bt_was_cached(&costs->work->items[item]))
            removals[k].seconds += removals[k].of_items[item] = saved;
        for (guint up = found[k]; saved > 0 && (up = nodes[up].dominator);) {
            for (guint i = 0; nodes[up].has_one_line && i < count; i++)
                search->behind[i][k] += found[i] == up ? saved : 0;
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

    for (guint i = 0; search.removals->len && i < costs->work->count && bt_deadline_check(NULL);
         i++) {
        if (bt_header_costs_load(costs, i))
            add_compile(&search, i);
    }
    find_overlaps(&search);
    return search.removals;
}
