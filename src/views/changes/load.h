/* Chooses the builds that the analysis is given, and loads them. */
#pragma once

#include "store/job_history.h"
#include "views/branch_history.h"
#include "views/changes/commits.h"

/* A column for each point of the branch history. The newest have all their steps, as do those
 * around each older change of the build or a section. `commits` must outlive the result. */
BtJobHistory *bt_load_branch_columns(BtStore *store, const BtBranchHistory *branch_history,
                                     const char *metric, BtCommits *commits, GError **error);

/* How many builds like this one are loaded with all their steps. */
guint bt_max_detailed_columns(const BtBuild *build);

static inline BtColumnSource bt_source_of_point(BtStore *store, const BtPoint *point)
{
    return (BtColumnSource){store, (BtBuild *const *)point->builds->pdata, point->builds->len};
}

/* As bt_store_load_history, with the files touched between the columns from `first_ancestor` on. */
BtJobHistory *bt_load_columns(const GArray *sources, guint first_ancestor, const char *metric,
                              BtCommits *commits, GError **error);
