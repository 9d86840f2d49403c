/* Dropping the detail of old builds, whose totals, sections and targets stay. */
#pragma once

#include "store/store.h"

/* A build is kept if either rule keeps it. A rule of BT_UNKNOWN keeps none. */
typedef struct {
    int64_t keep_since_ms;
    int64_t keep_builds; /* the newest of each job */
    const char *project; /* NULL for all */
    bool dry_run;
} BtPruneOptions;

typedef struct {
    int64_t builds, commands, tests;
} BtPruned;

/* All or nothing, while other writers wait. Then frees the space. */
bool bt_store_prune(BtStore *store, const BtPruneOptions *options, BtPruned *pruned,
                    GError **error);
