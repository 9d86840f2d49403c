#include "analysis/includes/costs.h"

#include "base/deadline.h"
#include "base/each.h"
#include "base/text.h"

#define MIN_SAVED_SHARE 0.002

BtHeaderCosts *bt_header_costs_new(const BtWork *work, const double *seconds)
{
    BtHeaderCosts *costs = g_new(BtHeaderCosts, 1);
    guint nodes = work->evidence->files->len + 1;

    *costs = (BtHeaderCosts){.work = work,
                             .lines = bt_include_lines_new(work->evidence),
                             .traced = g_new(double, nodes),
                             .own = g_new(double, nodes),
                             .savings = g_array_new(false, false, sizeof(BtSaving))};
    for (guint i = 0; i < nodes; i++)
        costs->traced[i] = NAN;
    costs->unit = bt_unit_new(costs->lines, work);
    costs->estimate = bt_estimate_headers(work, costs->unit, seconds);
    return costs;
}

void bt_header_costs_free(BtHeaderCosts *costs)
{
    bt_estimate_clear(&costs->estimate);
    bt_unit_free(costs->unit);
    bt_include_lines_free(costs->lines);
    g_free(costs->traced);
    g_free(costs->of_files);
    g_free(costs->of_lines);
    g_free(costs->own);
    g_array_unref(costs->savings);
    g_free(costs);
}

bool bt_header_costs_load(BtHeaderCosts *costs, guint item)
{
    const BtUnit *unit = costs->unit;
    double rate = costs->estimate.rates[item], sum = 0;

    if (!bt_unit_load(costs->unit, &costs->work->items[item]))
        return false;
    costs->own[0] = 0;
    for (guint i = 1; i < unit->count; i++) {
        guint file = unit->nodes[i].file;
        double size = (double)MAX(bt_input_file(costs->work->evidence, file)->size, 0);
        double own = isnan(costs->traced[file]) ? rate * size + costs->estimate.extra[file]
                                                : costs->traced[file];

        sum += costs->own[i] = i < unit->precompiled || i == unit->source ? 0 : own;
    }
    /* Its headers cannot have taken longer than the compile did. */
    double share = costs->estimate.seconds[item] / sum;
    for (guint i = 1; share < 1 && i < unit->count; i++)
        costs->own[i] *= share;
    return true;
}

/* A sum is absent only if all its terms are. */
static void add(double *sum, double term)
{
    if (!isnan(term))
        *sum = isnan(*sum) ? term : *sum + term;
}

static void add_savings(BtHeaderCosts *costs, guint item, const double *dominated)
{
    const BtUnit *unit = costs->unit;
    g_autofree guint *nearest = g_new0(guint, unit->count); /* the saving that each node is in */

    for (guint i = 1; i < unit->count; i++) {
        const BtUnitNode *node = &unit->nodes[i];
        BtSaving saving = {item, node->line, nearest[node->dominator], (float)dominated[i]};
        bool matters =
            node->has_one_line && node->parent != unit->source &&
            dominated[i] > MIN_SAVED_SHARE * costs->estimate.seconds[item] &&
            bt_is_own_file(
                bt_input_file(costs->work->evidence, unit->nodes[node->parent].file)->path);

        nearest[i] = matters ? g_array_append_val(costs->savings, saving)->len : saving.outer;
    }
}

static void add_lines(BtHeaderCosts *costs, guint item)
{
    const BtUnit *unit = costs->unit;
    g_autofree double *dominated = g_new(double, unit->count);

    bt_unit_find_dominators(costs->unit);
    memcpy(dominated, costs->own, unit->count * sizeof *dominated);
    for (guint i = unit->count - 1; i > 0; i--)
        dominated[unit->nodes[i].dominator] += dominated[i];
    for (const BtUnitEdge *edge = unit->edges; edge < unit->edges + unit->edge_count; edge++) {
        BtLineCost *cost = &costs->of_lines[edge->line];
        bool saves = unit->nodes[edge->to].has_one_line && unit->nodes[edge->to].line == edge->line;

        cost->count++;
        cost->savers += saves;
        cost->is_in_source |= edge->from == unit->source;
        add(&cost->saves_seconds, saves * dominated[edge->to]);
    }
    add_savings(costs, item, dominated);
}

/* It leaves `own` with each node's sum. */
static void add_files(BtHeaderCosts *costs, guint item)
{
    const BtUnit *unit = costs->unit;

    for (guint i = 1; i < unit->count; i++) {
        if (i != unit->source)
            add(&costs->of_files[unit->nodes[i].file].self_seconds, costs->own[i]);
    }
    for (guint i = unit->count - 1; i > 0; i--) {
        BtFileCost *cost = &costs->of_files[unit->nodes[i].file];

        costs->own[unit->nodes[i].parent] += costs->own[i];
        if (i == unit->source)
            continue;
        cost->count++;
        add(&cost->seconds, costs->own[i]);
        add(&cost->rebuild_seconds, costs->estimate.seconds[item]);
    }
}

void bt_header_costs_add_up(BtHeaderCosts *costs, bool wants_lines)
{
    guint files = costs->work->evidence->files->len;

    costs->of_files = g_new(BtFileCost, files);
    for (guint i = 0; i < files; i++)
        costs->of_files[i] = (BtFileCost){0, NAN, NAN, NAN};
    costs->of_lines = wants_lines ? g_new(BtLineCost, costs->lines->count) : NULL;
    for (guint i = 0; wants_lines && i < costs->lines->count; i++)
        costs->of_lines[i] = (BtLineCost){.saves_seconds = NAN};
    for (guint i = 0; i < costs->work->count && bt_deadline_check(NULL); i++) {
        if (!bt_header_costs_load(costs, i))
            continue;
        if (wants_lines)
            add_lines(costs, i);
        add_files(costs, i);
    }
}

guint bt_header_costs_find(const BtHeaderCosts *costs, const char *name)
{
    guint found = bt_find_file(costs->lines->graph, name), count = 0;
    size_t length = strlen(name);
    bool is_written = length > 2 && strchr("<\"", *name);
    g_autofree char *bare = is_written ? g_strndup(name + 1, length - 2) : g_strdup(name);
    g_autofree char *ending = g_strconcat("/", bare, NULL);
    const GArray *named = bt_files_named(costs->lines->graph, bare);

    if (found || !named || (found = bt_find_file(costs->lines->graph, bare)))
        return found;
    BT_EACH (const guint, file, named) {
        if (g_str_has_suffix(bt_input_file(costs->work->evidence, *file)->path, ending)) {
            found = *file;
            count++;
        }
    }
    return count == 1 ? found : 0;
}
