/* A history prepared for comparing builds: a renamed step is one row, and work that a build
 * skipped, by a compiler cache or by being incremental, has no value.
 *
 * A command that a build lacks counts as removed only after a commit that touches a build file or
 * its source, or after five clean builds; with the commits unknown, after one with half of the
 * work. */
#pragma once

#include "model/job_history.h"

typedef struct {
    BtJobHistory *history;
    bool *partial; /* for each column: much was skipped, so its totals say nothing of the code */
    bool **partial_targets; /* for each column, by row: some of its commands were skipped */
    /* For each column: the share of the work that ran, less that which changed inputs required. */
    double *needless_share;
    bool *removed_nothing; /* for each column: its commits show that any command it lacks was
                              skipped */
    double usual_work;     /* the seconds of all commands together, when they really run */
} BtComparable;

/* Changes `history`, which must outlive the result. */
BtComparable *bt_comparable_new(BtJobHistory *history);
void bt_comparable_free(BtComparable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtComparable, bt_comparable_free)

/* The value if the step really did all its work there, else NAN. */
static inline double bt_real_value(const BtComparable *self, BtStepKind kind, guint row,
                                   guint column)
{
    const BtColumnData *data = &self->history->column[column];

    if (!data->values[kind] || data->other_branch)
        return NAN;
    bool skipped = kind != BT_STEP_TEST && self->partial[column];
    if (kind == BT_STEP_COMMAND)
        skipped = data->runs[row].cache == BT_CACHE_HIT ||
                  bt_step_info(self->history, kind, row)->role == BT_ROLE_ENCLOSING;
    else if (kind == BT_STEP_TARGET)
        skipped = self->partial_targets[column] && self->partial_targets[column][row];
    return skipped ? NAN : data->values[kind][row];
}

/* The last column up to `column` in which the command really ran, or -1. */
int bt_last_real_run(const BtComparable *self, guint row, guint column);
/* The column whose run shows what the command costs as it is in `column`: that one, or for a cache
 * hit the nearest that really compiled the same; or -1. */
int bt_equivalent_real_run(const BtComparable *self, guint row, guint column);
