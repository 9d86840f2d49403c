#include "views/changes/headers.h"

#include "views/changes/pace.h"

#define ALIKE 0.85      /* of the largest growth */
#define ALL_BUT_NEW 0.2 /* its earlier time, as a share of its growth */
#define OUTER_COST 0.1  /* of a header's earlier time: of two that fit, the inner is smaller */
#define WORST_FIT 0.3   /* of the heavy header's growth */

/* At the machine's pace after the change. */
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

BtHeaderBlame bt_blame_header(const BtJobHistory *history, const BtSides *sides)
{
    guint rows = history->of[BT_STEP_HEADER].rows, heavy = 0;
    g_autofree Growth *all = g_new0(Growth, rows);
    double pace = bt_pace_between(history, BT_STEP_HEADER, sides), most = 0;

    for (guint row = 1; row < rows; row++) {
        BtDifference it = bt_difference_of(history, BT_STEP_HEADER, row, sides);
        all[row] = (Growth){fmax(it.before * pace, 0), bt_delta(it.before * pace, it.after)};
        most = MAX(most, all[row].growth);
    }
    for (guint row = 1; most > 0 && row < rows; row++) {
        const Growth *it = &all[row], *held = &all[heavy];
        if (it->growth >= ALIKE * most &&
            (!heavy || it->before < held->before ||
             (it->before == held->before && it->growth > held->growth)))
            heavy = row;
    }
    bool is_new = heavy && all[heavy].before < ALL_BUT_NEW * all[heavy].growth;
    return (BtHeaderBlame){heavy, is_new ? find_includer(all, rows, heavy) : 0};
}
