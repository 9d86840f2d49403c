/* What a git checkout knows of commits. Runs the git program, never through a shell. */
#pragma once

#include "model/sink.h"

/* Fails unless `repo` is a repository that git will read. */
bool bt_git_check(const char *repo, GError **error);
/* The full hash of a short one, a branch or "HEAD"; NULL if the repository has no such commit. */
char *bt_git_resolve(const char *repo, const char *name);

typedef struct {
    const char *name, *head, *default_name;
} BtGitBranch;

/* The branch that is checked out, with its text in `texts`; all NULL unless it has commits that the
 * default branch lacks. That is `default_name`, else origin's, else the first of the usual ones. */
BtGitBranch bt_git_other_branch(const char *repo, const char *default_name, GStringChunk *texts);
/* BtRevision: the commit `sha` and its nearest ancestors, each before its parents. */
GArray *bt_git_ancestors(const char *repo, const char *sha, GStringChunk *texts, GError **error);
/* The BtDecision in the trailers of those BtRevision. */
GPtrArray *bt_git_acceptances(const char *repo, const GArray *revisions, GError **error);
/* Tells `sink` of the commits in the set `shas`, of their nearest ancestors, and of their trailers.
 * Those that the repository lacks are skipped. The source folder is `source_dir` if that lies
 * in the checkout, else `repo`. */
bool bt_git_give_revisions(const char *repo, const char *source_dir, GHashTable *shas, BtSink *sink,
                           GError **error);
