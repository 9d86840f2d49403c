/* Finds and explains the changes in every series of a job. docs/changes.md has the method. */
#pragma once

#include "views/changes/difference.h"
#include "views/line.h"

typedef struct {
    BtStepKind kind;
    char *key; /* NULL for what the listed parts of this kind leave over */
    double delta;
    BtCause cause;
} BtFindingPart;

typedef struct {
    BtStepKind kind;
    char *key; /* "" for the build */
    BtCause cause;
    double before, after; /* NAN for a step that was added, or removed */
    guint from, until;    /* where it began and ended, counted in the commits that were searched */
    bool gradual;
    bool current; /* no later change took it back */
    /* The first build at the new level, and the last at the old. Commits may be NULL. */
    int64_t build_id, previous_build_id, start_ms;
    char *commit, *previous_commit, *subject;
    char **suspects; /* the commits that may have done it, oldest first, as far as they are known */
    char *url;       /* of the commit, or of the forge's comparison; may be NULL */
    char *flags;     /* how the command line changed; may be NULL */
    char *file, *target; /* the source or header that is most to blame, and where; may be NULL */
    GArray *parts;       /* BtFindingPart; for each kind, they add up to the whole */
    char *explanation;   /* one sentence, with names in backticks */
} BtFindingRow;

typedef struct {
    const char *branch, *group; /* NULL: the default one, and any */
    const char *metric;         /* NULL: seconds */
    const BtLine *line;         /* of that branch and group, if the caller has it already */
} BtFindingQuery;

/* BtFindingRow, largest effect first. The result is shared and kept until the job is next written
 * to, so do not change it; release it with g_ptr_array_unref. */
GPtrArray *bt_find_changes(BtStore *store, const BtJob *job, const BtFindingQuery *query,
                           GError **error);

static inline bool bt_is_regression(const BtFindingRow *finding)
{
    return finding->current && bt_delta(finding->before, finding->after) > 0;
}
