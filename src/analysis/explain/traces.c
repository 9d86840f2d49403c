#include "analysis/explain/traces.h"

#define ALIKE 0.85      /* of the largest growth */
#define ALL_BUT_NEW 0.2 /* its earlier time, as a share of its growth */
#define OUTER_COST 0.1  /* of a header's earlier time: of two that fit, the inner is smaller */
#define WORST_FIT 0.3   /* of the heavy header's growth */

typedef struct {
    double before, growth;
} Growth;

static guint find_includer(const Growth *all, guint rows, guint heavy)
{
    double best = WORST_FIT * all[heavy].growth;
    guint includer = 0;

    for (guint row = 1; row < rows; row++) {
        double misfit = fabs(all[row].growth - all[heavy].growth) + OUTER_COST * all[row].before;
        if (row != heavy && all[row].before > 0 && misfit < best) {
            best = misfit;
            includer = row;
        }
    }
    return includer;
}

BtHeavyHeader bt_find_heavy_header(const BtExplaining *self, double factor)
{
    guint rows = bt_step_count(self->history, BT_STEP_HEADER), heavy = 0;
    g_autofree Growth *all = g_new0(Growth, rows);
    double most = 0;

    if (!self->history->column[self->event->previous].values[BT_STEP_HEADER])
        return (BtHeavyHeader){0};
    for (guint row = 1; row < rows; row++) {
        BtStepChange it = bt_levels(self, BT_STEP_HEADER, row);
        all[row] = (Growth){fmax(it.before * factor, 0), bt_delta(it.before * factor, it.after)};
        most = MAX(most, all[row].growth);
    }
    for (guint row = 1; most > 0 && row < rows; row++) {
        const Growth *it = &all[row], *held = &all[heavy];
        if (it->growth >= ALIKE * most &&
            (!heavy || it->before < held->before ||
             (it->before == held->before && it->growth > held->growth)))
            heavy = row;
    }
    bool nearly_new = heavy && all[heavy].before < ALL_BUT_NEW * all[heavy].growth;
    return (BtHeavyHeader){heavy, nearly_new ? find_includer(all, rows, heavy) : 0,
                           all[heavy].growth, heavy && all[heavy].before == 0};
}
