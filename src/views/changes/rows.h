/* Runs the analysis on a branch history, and gives each finding its commits, its link and its
 * explanation. */
#pragma once

#include "views/branch_history.h"
#include "views/changes/finding_row.h"

/* As bt_find_changes, but nothing is kept. */
GPtrArray *bt_search_branch_history(BtStore *store, const BtJob *job,
                                    const BtBranchHistory *branch_history, const char *metric,
                                    bool of_steps, GError **error);
