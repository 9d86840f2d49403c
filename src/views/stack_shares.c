#include "views/stack_shares.h"

#include "base/number.h"
#include "base/timestamp.h"
#include "model/elapsed.h"

/* The start or the end of a run. */
typedef struct {
    int64_t siblings; /* the same for the runs of bands with one parent and depth */
    int64_t ms;
    const BtStackRun *run;
    bool starts;
} Edge;

typedef struct {
    BtElapsed elapsed;
    int open_runs;
    double lost, lost_before; /* to its siblings; and what a band had lost when this one opened */
} Tally;

static int compare_edges(const void *a, const void *b)
{
    const Edge *left = a, *right = b;

    if (left->siblings != right->siblings)
        return BT_COMPARE(left->siblings, right->siblings);
    return left->ms != right->ms ? BT_COMPARE(left->ms, right->ms) : right->starts - left->starts;
}

static GArray *list_edges(const GArray *cells, const GArray *runs, Tally *tallies)
{
    GArray *edges = g_array_new(false, false, sizeof(Edge));

    for (guint i = 0; i < runs->len; i++) {
        const BtStackRun *run = &g_array_index(runs, BtStackRun, i);
        const BtBand *band = g_array_index(cells, BtStackCell, run->cell).band;
        int64_t siblings = band->parent ? (int64_t)band->parent->index : -1 - band->depth;
        Edge both[] = {{siblings, run->start_ms, run, true},
                       {siblings, bt_time_after(run->start_ms, run->seconds), run, false}};

        if (bt_known(run->start_ms))
            g_array_append_vals(edges, both, G_N_ELEMENTS(both));
        else
            bt_elapsed_add(&tallies[run->cell].elapsed, BT_UNKNOWN, run->seconds);
    }
    g_array_sort(edges, compare_edges);
    return edges;
}

/* Siblings that are open at once get equal parts of that time. */
static void sweep(const GArray *edges, Tally *tallies)
{
    double lost = 0; /* by a band that was open all along */
    int open_bands = 0;

    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        Tally *tally = &tallies[edge->run->cell];

        if (open_bands > 1 && edge->ms > edge[-1].ms + 1) /* as in bt_elapsed_add */
            lost += bt_ms_to_seconds(edge->ms - edge[-1].ms) * (open_bands - 1) / open_bands;
        if (edge->starts)
            bt_elapsed_add(&tally->elapsed, edge->ms, edge->run->seconds);
        if (edge->starts && tally->open_runs++ == 0) {
            open_bands++;
            tally->lost_before = lost;
        } else if (!edge->starts && --tally->open_runs == 0) {
            open_bands--;
            tally->lost += lost - tally->lost_before;
        }
    }
}

void bt_stack_share_time(GArray *cells, const GArray *runs)
{
    g_autofree Tally *tallies = g_new0(Tally, cells->len);
    g_autoptr(GArray) edges = list_edges(cells, runs, tallies);
    g_autoptr(GHashTable) by_band = g_hash_table_new(NULL, NULL);

    sweep(edges, tallies);
    for (guint i = 0; i < cells->len; i++) { /* parents come first */
        BtStackCell *cell = &g_array_index(cells, BtStackCell, i);
        const BtStackCell *parent = g_hash_table_lookup(by_band, cell->band->parent);

        cell->seconds = tallies[i].elapsed.seconds;
        cell->share = fmax(cell->seconds - tallies[i].lost, 0);
        if (parent && parent->share < parent->seconds)
            cell->share *= parent->share / parent->seconds;
        g_hash_table_insert(by_band, (void *)cell->band, cell);
    }
}
