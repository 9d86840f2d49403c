/* What many steps did together, which tells a slower machine from slower code. */
#pragma once

#include "views/changes/flags.h"

/* How many steps of a kind it takes to tell the machine's pace. */
guint bt_fewest_together(BtStepKind kind);
/* How long each build's steps of this kind took, against their usual times; NAN where too few ran.
 * It is a median, so that a few steps that really changed do not move it. */
double *bt_measure_pace(const BtJobHistory *history, BtStepKind kind);

/* The same between two sides, as after over before; 1 where too few ran. */
double bt_pace_between(const BtJobHistory *history, BtStepKind kind, const BtSides *sides);
/* Whether a header grew far more than the compiles did, which was by `shift` as a logarithm, and by
 * enough to account for them. */
bool bt_header_explains(const BtJobHistory *history, double shift, const BtSides *sides);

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
