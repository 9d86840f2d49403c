/* Loads what the analysis works on. */
#pragma once

#include "model/job_history.h"
#include "store/builds.h"

/* Where one column comes from. Columns may be of different jobs and stores. */
typedef struct {
    BtStore *store;
    BtBuild *const *builds; /* of one commit, newest first */
    guint build_count;
    bool aside;       /* as in BtColumnData */
    bool totals_only; /* just the build and its sections */
} BtColumnSource;

/* `sources` holds BtColumnSource, oldest first. */
BtJobHistory *bt_store_load_history(const GArray *sources, const char *metric, GError **error);
