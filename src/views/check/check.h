/* Holds one build against its job's default branch. docs/checking.md has the method. */
#pragma once

#include "views/changes/history.h"

enum { BT_CHECK_FEWEST_BUILDS = 5 };

/* A step that is above its level, or its budget. */
typedef struct {
    BtStepKind kind;
    char *key;
    const char *metric;
    double bound, value;
    const char *budget; /* as it was given; NULL for a regression */
    char *file, *flags; /* the source most to blame, and how its line changed; may be NULL */
} BtExcess;

typedef struct {
    BtBuild *build;
    const char *metric;
    char *branch;        /* the default one; "" if no build names one */
    char *base_commit;   /* the newest that it is held against; may be NULL */
    bool at_fork;        /* else that is just the most recent */
    guint builds;        /* of the default branch, from which its level and noise were taken */
    bool compared;       /* false if it failed, or there is too little history */
    bool partial;        /* it skipped much of the work, so its totals were left out */
    guint series;        /* how many were compared */
    double level, value; /* of the whole build; NAN where unknown */
    double runner;       /* how many times slower the machine was; 1 unless it stood out */
    GArray *regressions, *breaches; /* BtExcess, largest first */
} BtCheck;

/* Takes over `build`, which is in `own`; that may be `history` itself. `fork_commit`, which may be
 * NULL, serves if its ancestry is not known. */
BtCheck *bt_check_build(BtStore *history, BtStore *own, BtBuild *build, const char *metric,
                        const char *fork_commit, GError **error);
void bt_check_free(BtCheck *check);

static inline bool bt_check_objects(const BtCheck *check)
{
    return check->regressions->len > 0 || check->breaches->len > 0;
}

/* Fills in the members from `partial` to `regressions`. The build is the last column, and the first
 * `base` lead up to it; those in between came after its fork point. In views/check/judge.c. */
void bt_check_judge(BtCheck *check, const BtJobHistory *history, guint base);
