/* The two runs of a command that show what an event did to it. */
#pragma once

#include "analysis/explain/context.h"

typedef struct {
    guint row;
    guint since, column; /* where they are; behind a cache, not always beside the event */
    const BtCommandRun *before, *after;
} BtRuns;

/* False if the command has no real run on one of the sides. */
bool bt_find_runs(const BtExplaining *self, guint row, BtRuns *runs);
/* For a compile that has only a real run after the event: that run, and the cache hit before it,
 * which has the inputs but no time. False if there are no such two. */
bool bt_find_run_after_hit(const BtExplaining *self, guint row, BtRuns *runs);
