/* Where one column of a BtJobHistory comes from. Columns may be of different jobs and stores. */
#pragma once

#include "store/builds.h"

typedef struct {
    BtStore *store;
    BtBuild *const *builds; /* of one commit, newest first */
    guint build_count;
    bool other_branch; /* as in BtColumnData */
    bool totals_only;  /* just the build and its sections */
} BtColumnSource;
