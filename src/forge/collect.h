/* The order of `collect`'s work, which is the same for every forge. */
#pragma once

#include "forge/forge.h"

typedef struct {
    const char *history_path;
    int catch_up, backfill; /* how many recent pipelines to look at, for each */
    bool start_empty;
    bool for_check; /* goes on without the history, and keeps no copy on the forge */
} BtCollectOptions;

/* Writes nothing if the earlier history cannot be had. Once it has that, it writes what it could
 * collect even when it then fails. */
bool bt_collect(BtForge *forge, const BtCollectOptions *options, GError **error);
