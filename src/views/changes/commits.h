/* The commits between a job's builds, and the files that they touched. */
#pragma once

#include "analysis/finding.h"
#include "model/job_history.h"
#include "store/builds.h"

typedef struct BtCommits BtCommits;

BtCommits *bt_commits_new(void);
void bt_commits_free(BtCommits *commits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCommits, bt_commits_free)

/* Adds what the store knows of the job's project. */
bool bt_commits_add_store(BtCommits *commits, BtStore *store, const BtJob *job, GError **error);
/* A commit to its first parent, which it lends. */
GHashTable *bt_commits_parents(const BtCommits *commits);
/* May be NULL. */
const char *bt_commits_subject(const BtCommits *commits, const char *commit);

/* Sets the column's `touched`, if all the commits between the two are known. */
bool bt_commits_fill_column(BtCommits *commits, BtJobHistory *history, guint column,
                            const char *previous, const char *commit, GError **error);

/* Keeps those of `suspects` that may have introduced the finding's cause, if that leaves any. */
bool bt_commits_narrow(BtCommits *commits, const BtFinding *finding, GPtrArray *suspects,
                       GError **error);
