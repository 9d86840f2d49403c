/* A job's branch history: its commits on one branch and in one group, oldest first, with the builds
 * of each. Every series and chart has one position for each point of a branch history. */
#pragma once

#include "store/builds.h"
#include "store/samples.h"

typedef struct {
    const char *commit; /* NULL for a build that has none, which is a point of its own */
    GPtrArray *builds;  /* BtBuild, newest first, failed ones too; never empty */
    int skipped;        /* commits known to lie between the previous point and this one */
} BtPoint;

typedef struct {
    char *branch; /* "" if no build names one */
    bool is_default;
    char *group; /* NULL if none was asked for and the branch has no builds */
    char *
        *groups; /* those with builds on the branch, `group` first; only that if it was asked for */
    GArray *points;
    GPtrArray
        *builds; /* owns them: all the job's that passed the filter, on the branch history or not */
} BtBranchHistory;

/* `branch` NULL means the project's default one; `group` NULL, the job's main group on it. */
BtBranchHistory *bt_branch_history_load(BtStore *store, const BtJob *job, const char *branch,
                                        const char *group, GError **error);
/* The default branch's history in the build's group, or in the main group if its own has no
 * other build there. The build may be of another store. */
BtBranchHistory *bt_branch_history_load_for(BtStore *store, const BtJob *job, const BtBuild *build,
                                            GError **error);
/* The same on any branch. */
BtBranchHistory *bt_branch_history_load_on(BtStore *store, const BtJob *job, const char *branch,
                                           const BtBuild *build, GError **error);
void bt_branch_history_free(BtBranchHistory *branch_history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtBranchHistory, bt_branch_history_free)

/* Until it is called with no branch history, this thread's loads give `branch_history` again where
 * they would read the same. `branch_history` is the job's on the default branch, loaded with no
 * group. */
void bt_branch_history_lend(BtStore *store, const BtJob *job, BtBranchHistory *branch_history);
/* Frees the first `count` points, and all builds that are on none of the others. */
void bt_branch_history_drop_oldest(BtBranchHistory *branch_history, guint count);

/* The index of the latest among `builds`, which are of one job and newest first: on the branch of
 * the first, the newest build of the newest commit. -1 on failure. */
int bt_branch_history_latest(BtStore *store, const GPtrArray *builds, GError **error);

/* What to ask for to get this branch history's branch: NULL for the default one. */
static inline const char *bt_branch_history_other_branch(const BtBranchHistory *branch_history)
{
    return branch_history->is_default ? NULL : branch_history->branch;
}

/* How many more commits must pass before times alone can show a change. */
guint bt_branch_history_commits_needed(const BtBranchHistory *branch_history);

/* The newest build of the point that did not fail, or NULL. */
const BtBuild *bt_point_counted_build(const BtPoint *point);

/* That, or else its newest. */
static inline const BtBuild *bt_point_build(const BtPoint *point)
{
    const BtBuild *counted = bt_point_counted_build(point);

    return counted ? counted : point->builds->pdata[0];
}

typedef struct {
    const BtBuild *build;
    double value;
} BtPointValue;

/* BtPointValue: for each point, the newest build that has one of the BtSample, if any has. */
GArray *bt_branch_history_values(const BtBranchHistory *branch_history, const GArray *samples);
