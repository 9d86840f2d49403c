/* Which builds are of a branch: its own, and those of the merge queue entries that joined it. */
#pragma once

#include "store/builds.h"

/* Whether it was built on the branch itself. `branch` NULL means the default one. */
bool bt_is_on_branch(const BtBuild *build, const char *branch, const char *default_branch);

/* Those of the job's `builds` that are of the branch, lent and in the same order. The BtRevision
 * of an entry gains the commit that it was put on as a parent. */
GPtrArray *bt_builds_of_branch(BtStore *store, const BtJob *job, const GPtrArray *builds,
                               const char *branch, const char *default_branch, GPtrArray *revisions,
                               GError **error);
