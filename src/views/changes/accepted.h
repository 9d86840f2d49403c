/* Which of a job's regressions people have accepted. docs/team.md has the rules. */
#pragma once

#include "base/digest.h"
#include "views/changes/finding_row.h"
#include "views/line.h"

typedef struct BtAcceptances BtAcceptances;

/* Those of the job, each at the first point of the line that has its commit. Borrows `line`. */
BtAcceptances *bt_acceptances_load(BtStore *store, const BtJob *job, const BtLine *line,
                                   GError **error);
void bt_acceptances_free(BtAcceptances *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtAcceptances, bt_acceptances_free)

/* Adds all that the next function goes by. */
void bt_acceptances_digest(const BtAcceptances *self, BtDigester *digester);
/* Sets `accepted` in each BtFindingRow of the line. */
void bt_acceptances_mark(const BtAcceptances *self, GPtrArray *rows);

/* Sets *note if a commit is accepted that `build` has and the first `length` points of the line
 * lack. The build is in `own`, which may be `history`, where the job and its line are. */
bool bt_find_acceptance(BtStore *history, const BtJob *job, const BtLine *line, guint length,
                        BtStore *own, const BtBuild *build, char **note, GError **error);
