/* A history's records, for a store. */
#pragma once

#include "history/history.h"

/* NULL matches any. */
typedef struct {
    const char *site, *name;
} BtJobName;

/* Gives the records to `sink`, and finishes it. `project` may be NULL. With `jobs` (BtJobName),
 * others give only what bears on those: their commits, and their newest builds. */
bool bt_history_give(BtHistory *history, const char *project, const GArray *jobs, BtSink *sink,
                     GError **error);
