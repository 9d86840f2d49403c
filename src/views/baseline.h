/* What a build is to be compared with: up to 100 builds before its fork point, and 10 after it that
 * only show the noise. If the fork point was pruned, the last unpruned build before it is used, and
 * a finding counts only if the first unpruned build after it lacks the cause. */
#pragma once

#include "views/branch_history.h"
#include "views/changes/commits.h"

/* How many of the branch history's points lead up to the build: those before it if it is on the
 * branch history, else those up to its fork point, else all. `at_fork` tells whether it was one of
 * the first two. A build of another store must be given without its id. */
guint bt_baseline_length(const BtCommits *commits, const BtBranchHistory *branch_history,
                         const BtBuild *build, bool *at_fork);

/* The columns for bt_find_difference, except the last: the builds of the first `length` points
 * that count, after a few of the later ones, whose number *later gets. Any point that has `build`
 * is left out. The result holds BtColumnSource. */
GArray *bt_baseline_columns(BtStore *store, const BtBranchHistory *branch_history, guint length,
                            const BtBuild *build, guint *later);
/* Puts the newest other builds of the build's own branch in front, unless that is the branch
 * history's: they may have compiled what a cache served to it. Returns how many. */
guint bt_prepend_own_branch(GArray *sources, BtStore *store, const BtBranchHistory *branch_history,
                            const BtBuild *build);
