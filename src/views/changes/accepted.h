/* Which of a job's regressions people have accepted. docs/team.md has the rules. */
#pragma once

#include "base/digest.h"
#include "views/branch_history.h"
#include "views/changes/finding_row.h"

typedef struct BtAcceptances BtAcceptances;

/* Those of the job, each at the first point of the branch history that has its commit. Borrows
 * `branch_history`. */
BtAcceptances *bt_acceptances_load(BtStore *store, const BtJob *job,
                                   const BtBranchHistory *branch_history, GError **error);
void bt_acceptances_free(BtAcceptances *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtAcceptances, bt_acceptances_free)

/* Adds every input of bt_acceptances_mark. */
void bt_acceptances_digest(const BtAcceptances *self, BtDigester *digester);
/* Sets `accepted` in each BtFindingRow of the branch history. */
void bt_acceptances_mark(const BtAcceptances *self, GPtrArray *rows);

/* Sets *note if a commit is accepted that `build` has and the first `length` points of the branch
 * history lack. The build is in `own`, which may be `history`, where the job and its branch history
 * are. */
bool bt_find_acceptance(BtStore *history, const BtJob *job, const BtBranchHistory *branch_history,
                        guint length, BtStore *own, const BtBuild *build, char **note,
                        GError **error);
