/* The one engine behind `changes`, `check` and `compare`.
 *
 * Between builds with evidence, each command is compared with its last real run
 * (explain/measure.h), and what differs in its evidence gives the cause (explain/blame.h). With
 * times alone, each step's series is searched with the median ratio of its kind divided out, so
 * that a change of machine hides nothing (search.h); explain/common.h decides why many steps moved
 * together. Changes at one commit are grouped (grouping.h), and added up by cause
 * (explain/accounts.h).
 *
 * Each function may change the history, whose rows it joins where a step was renamed. Once the
 * thread's deadline has passed (base/deadline.h), results are incomplete. */
#pragma once

#include "analysis/comparable.h"
#include "analysis/finding.h"

/* The changes over the whole history. */
BtFindings *bt_find_changes_in(BtJobHistory *history);

/* The columns (guint) at which the build or a section changed: those around which a long history
 * is worth loading in full. */
GArray *bt_find_changed_columns(BtJobHistory *history);

/* How the last column differs from those before it. */
typedef struct {
    BtFindings *findings;
    BtComparable *comparable;
    guint series;        /* how many could be judged, by their noise or by evidence */
    double before;       /* the build's own level; NAN if that could not be compared */
    double machine;      /* what the machine did to all times; 1 unless it is known to have moved */
    BtCause common;      /* of the steps that only moved with all others; or BT_CAUSE_NONE */
    double common_shift; /* the logarithm of their ratio; NAN if there is none */
    guint base;          /* the column that the commands are compared with */
    bool base_pruned;    /* the last column has evidence, and that of the one before it is gone */
    guint uncompared;    /* as in BtEvent */
    double uncompared_seconds;
} BtDifference;

/* Figures are against the levels of the earlier builds, unless there is evidence or `pairwise` is
 * set: then they are against the column before, or for evidence the nearest with commands. The
 * history must outlive the result. */
BtDifference bt_find_difference(BtJobHistory *history, bool pairwise);
void bt_difference_clear(BtDifference *difference);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtDifference, bt_difference_clear)
