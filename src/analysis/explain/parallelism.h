/* How a build's commands shared the wall clock, and whether fewer of them ran at once. */
#pragma once

#include "analysis/explain/context.h"

typedef struct {
    double summed,
        busy; /* seconds of all commands, and in which any ran; NAN without their starts */
    guint count, width; /* how many there are, and how many mostly ran at once */
    double *shares;     /* by row: wall time for each second of its own; NULL without starts */
} BtClockUse;

BtClockUse bt_clock_use(const BtJobHistory *history, guint column);
void bt_clock_use_clear(BtClockUse *use);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtClockUse, bt_clock_use_clear)

/* A quick test, which is true wherever bt_explain_parallelism would find anything. */
bool bt_parallelism_may_differ(const BtExplaining *self);

/* The wall time that fewer or more commands at once added, or 0. Where that is why each command's
 * time moved, it takes the event's `move` in. */
double bt_explain_parallelism(const BtExplaining *self, const BtClockUse *before,
                              const BtClockUse *after, BtCulprit *culprit);
