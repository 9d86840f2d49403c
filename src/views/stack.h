/* Where a job's time went at each point of its branch history: the data of its stacked chart.
 * The cells are sparse, one for each point and section that ran, as the rows of a view are. */
#pragma once

#include "views/branch_history.h"
#include "views/stack_cell.h"

typedef struct {
    const BtPoint *point;
    const BtBuild *build; /* the one that the cells are of; the newest if none counts */
    bool counts;          /* false if it is left out of the trend because it failed */
    GArray *cells;        /* BtStackCell; a section that did not run has none */
    double seconds; /* the build's total, else that of its sections if they all ended, else NAN */
    double outside; /* the part of `seconds` that is in no section */
} BtStackPoint;

typedef struct {
    const BtJob *job; /* lent */
    BtBranchHistory *branch_history;
    GPtrArray *bands;  /* BtBand, in the order in which they run */
    GArray *points;    /* BtStackPoint, oldest first */
    guint dropped;     /* older points, which are no longer in memory */
    int64_t newest_ms; /* the latest start of any point's build, dropped or not */
} BtStack;

/* Takes over `branch_history`. A CTest build with no sections is banded by its Configure, Build and
 * Test parts, and any other that has commands is one band. With `include_failed`, a point whose
 * builds all failed counts, by the newest of them. */
BtStack *bt_stack_new(BtStore *store, const BtJob *job, BtBranchHistory *branch_history,
                      bool include_failed, GError **error);
/* Frees the points before the newest `count`, but not the two newest that count. */
void bt_stack_keep_newest(BtStack *stack, guint count);
void bt_stack_free(BtStack *stack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtStack, bt_stack_free)

static inline const BtStackPoint *bt_stack_point(const BtStack *stack, guint index)
{
    return &g_array_index(stack->points, BtStackPoint, index);
}

/* The newest point that counts and is older than `before` (NULL: any), or NULL. */
const BtStackPoint *bt_stack_latest(const BtStack *stack, const BtStackPoint *before);
/* The newest build of the point if that one failed, else NULL. */
const BtBuild *bt_stack_point_failure(const BtStackPoint *point);

#define BT_OUTSIDE_TITLE "Outside any section"
