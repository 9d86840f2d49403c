/* One finding, with its commits and its explanation. */
#pragma once

#include "analysis/finding.h"

typedef struct {
    char *id; /* stays the same as builds are added */
    BtStepKind kind;
    char *key; /* "" for the build */
    BtCause cause;
    const char *basis;    /* "measured" or "inferred" */
    bool summed;          /* its figures add up steps that ran side by side, so are no wall time */
    bool of_step;         /* one step's change, which is also a part of some finding */
    bool worse;           /* for most metrics, that it rose */
    double before, after; /* NAN for a step that was added, or removed */
    guint from, until;    /* where it began and ended, counted in the points of the line */
    bool gradual;
    bool current; /* no later change reverted it */
    /* The first build at the new level, and the last at the old. Commits may be NULL. */
    int64_t build_id, previous_build_id, start_ms;
    char *commit, *previous_commit, *subject;
    char **suspects; /* the commits that may have done it, oldest first, as far as they are known */
    char *url;       /* of the commit, or of the forge's comparison; may be NULL */
    char *log_url;   /* of the first build at the new level; may be NULL */
    char *flags;     /* how the command line changed; may be NULL */
    char *file, *target; /* the source or header that is most to blame, and where; may be NULL */
    char *parts;         /* as JSON */
    char *explanation;   /* with names in backticks */
    char *accepted;      /* the note, if it is worse and someone has accepted that; else NULL */
} BtFindingRow;

static inline bool bt_is_regression(const BtFindingRow *finding)
{
    return finding->current && finding->worse && !finding->accepted;
}
