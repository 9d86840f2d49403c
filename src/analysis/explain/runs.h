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
