/* How the steps of a job differ between two stretches of its history, and why. */
#pragma once

#include "views/changes/history.h"

typedef enum {
    BT_CAUSE_CODE,
    BT_CAUSE_FLAGS,
    BT_CAUSE_ADDED,
    BT_CAUSE_REMOVED,
    BT_CAUSE_CACHE,
    BT_CAUSE_MACHINE,
} BtCause;

extern const char *const bt_cause_names[]; /* NULL-terminated */

enum { BT_SIDE_COLUMNS = 5 };

/* The columns on either side, the nearest first. A step's level there is their median. */
typedef struct {
    guint before[BT_SIDE_COLUMNS], after[BT_SIDE_COLUMNS];
    guint before_count, after_count;
} BtSides;

/* The nearest columns that have a value in `series`: before `index`, and from `until` on. */
BtSides bt_sides_around(const double *series, guint columns, guint index, guint until);

typedef struct {
    guint row;
    double before, after; /* NAN where the step was absent */
    BtCause cause;
} BtDifference;

static inline double bt_delta(double before, double after)
{
    return (isnan(after) ? 0 : after) - (isnan(before) ? 0 : before);
}

/* The cause is `added`, `removed`, `cache`, or else `code`: the others cost more to tell. Both
 * levels are NAN if one side was pruned of such steps. */
BtDifference bt_difference_of(const BtJobHistory *history, BtStepKind kind, guint row,
                              const BtSides *sides);
