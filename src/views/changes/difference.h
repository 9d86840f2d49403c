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

enum { BT_SIDE_COLUMNS = 5, BT_FEWEST_TOGETHER = 8 };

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

/* Remembers the command lines that it has read. */
typedef struct BtFlags BtFlags;

BtFlags *bt_flags_new(const BtJobHistory *history);
void bt_flags_free(BtFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtFlags, bt_flags_free)
/* How a command's line changed, as "removed -O2; added -O3", or NULL. It is lent. */
const char *bt_flags_change(BtFlags *flags, guint command, const BtSides *sides);

/* How many steps of a kind it takes to tell the machine's pace. */
static inline guint bt_fewest_together(BtStepKind kind)
{
    return kind == BT_STEP_SECTION ? 3 : kind == BT_STEP_TARGET ? 5 : BT_FEWEST_TOGETHER;
}

/* Whether a section that usually takes this long has a say in that. */
bool bt_is_weighty_section(const BtJobHistory *history, guint row, double seconds);

/* What most commands, or else tests or sections, did together. */
typedef struct {
    double shift; /* the logarithm of their usual ratio; 0 if they did not move */
    BtCause cause;
    const char *flags; /* for BT_CAUSE_FLAGS */
} BtCommonMove;

BtCommonMove bt_common_move(const BtJobHistory *history, BtFlags *flags, BtStepKind kind,
                            const BtSides *sides);
/* Whether the move accounts for a step's change from `before` to `after`. */
bool bt_move_explains(const BtCommonMove *move, double before, double after);
