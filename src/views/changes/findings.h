/* A job's findings, with their commits and explanations. analysis/changes.h has the method. */
#pragma once

#include "views/branch_history.h"
#include "views/changes/finding_row.h"

typedef struct {
    const char *branch, *group; /* NULL: the default one, and the main one */
    const char *metric;         /* NULL: seconds */
    const BtBranchHistory
        *branch_history; /* of that branch and group, if the caller has it already */
    bool of_steps;       /* a row for each step that changed, after those of the findings */
} BtFindingQuery;

/* BtFindingRow, largest effect first. The result is shared and kept until the job is next written
 * to, so do not change it; release it with g_ptr_array_unref. */
GPtrArray *bt_find_changes(BtStore *store, const BtJob *job, const BtFindingQuery *query,
                           GError **error);
