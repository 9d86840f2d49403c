/* A header's series in builds that have no traces. It is worked out from each build's evidence, and
 * never stored, so no change is ever found in it. */
#pragma once

#include "views/branch_history.h"

typedef struct {
    const char *key, *metric;
    int64_t most_commands; /* of all builds together; the newest two are taken anyway */
    GArray *samples;       /* BtSample */
    bool is_read;          /* set if a build read the header */
    bool is_cut;           /* set if older builds were left out */
} BtHeaderSeries;

/* Adds a sample for each of the branch history's newest builds that read the header and have no
 * traces. */
bool bt_estimate_header_series(BtStore *store, const BtBranchHistory *branch_history,
                               BtHeaderSeries *series, GError **error);
