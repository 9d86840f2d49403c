#include "formats/time_trace/costs.h"

#include "base/text.h"

#include <string.h>

typedef struct {
    int64_t total_us, self_us, count;
    guint open; /* how many of its spans enclose the current one */
    char name[];
} Cost;

typedef struct Span {
    int64_t start_us, end_us;
    guint position;
    Cost *costs[2]; /* of its name, and of its family if it has one */
    const struct Span *parent;
} Span;

struct BtCosts {
    GHashTable *by_name;
    GArray *spans;
};

BtCosts *bt_costs_new(void)
{
    BtCosts *costs = g_new(BtCosts, 1);

    costs->by_name = g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, g_free);
    costs->spans = g_array_new(false, false, sizeof(Span));
    return costs;
}

void bt_costs_free(BtCosts *costs)
{
    g_hash_table_unref(costs->by_name);
    g_array_unref(costs->spans);
    g_free(costs);
}

static Cost *find_cost(BtCosts *costs, const char *name)
{
    Cost *cost = g_hash_table_lookup(costs->by_name, name);

    if (!cost) {
        size_t size = strlen(name) + 1;
        cost = g_malloc0(sizeof *cost + size);
        g_hash_table_insert(costs->by_name, memcpy(cost->name, name, size), cost);
    }
    return cost;
}

void bt_costs_add(BtCosts *costs, const char *name, const char *family, int64_t start_us,
                  int64_t end_us)
{
    Span span = {start_us, end_us, costs->spans->len, {find_cost(costs, name)}};

    if (family && !bt_equal(family, name))
        span.costs[1] = find_cost(costs, family);
    g_array_append_val(costs->spans, span);
}

/* Of two with the same times, clang writes the inner one first. */
static int outer_first(const void *a, const void *b)
{
    const Span *left = a, *right = b;
    int order = BT_COMPARE(left->start_us, right->start_us);

    order = order ? order : BT_COMPARE(right->end_us, left->end_us);
    return order ? order : BT_COMPARE(right->position, left->position);
}

static void enter(Span *span, const Span *parent)
{
    /* Rounding may leave a span a microsecond past its parent's end. */
    if (parent)
        span->end_us = MIN(span->end_us, parent->end_us);

    int64_t length_us = span->end_us - span->start_us;
    for (size_t i = 0; i < G_N_ELEMENTS(span->costs); i++) {
        Cost *cost = span->costs[i];
        if (parent && parent->costs[i])
            parent->costs[i]->self_us -= length_us;
        if (cost) {
            cost->count++;
            cost->self_us += length_us;
            cost->total_us += cost->open++ ? 0 : length_us;
        }
    }
}

static void leave(const Span *span)
{
    for (size_t i = 0; i < G_N_ELEMENTS(span->costs) && span->costs[i]; i++)
        span->costs[i]->open--;
}

void bt_costs_finish(BtCosts *costs)
{
    const Span *open = NULL; /* the innermost */

    g_array_sort(costs->spans, outer_first);
    for (guint i = 0; i < costs->spans->len; i++) {
        Span *span = &g_array_index(costs->spans, Span, i);

        for (; open && open->end_us <= span->start_us; open = open->parent)
            leave(open);
        enter(span, open);
        span->parent = open;
        open = span;
    }
}

static double to_seconds(int64_t us)
{
    return (double)us / 1e6;
}

double bt_costs_seconds(const BtCosts *costs, const char *name)
{
    const Cost *cost = g_hash_table_lookup(costs->by_name, name);

    return cost ? to_seconds(cost->total_us) : NAN;
}

void bt_costs_give(const BtCosts *costs, BtStepKind kind, BtSink *sink)
{
    GHashTableIter iter;
    void *value;

    g_hash_table_iter_init(&iter, costs->by_name);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        const Cost *cost = value;
        sink->header(sink, &(BtHeader){kind, cost->name, to_seconds(cost->total_us),
                                       to_seconds(cost->self_us), cost->count});
    }
}
