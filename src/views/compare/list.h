/* Which steps `compare` lists, with their values in the two builds and their causes. */
#pragma once

#include "analysis/changes.h"

typedef struct {
    BtStepKind kind;
    guint row; /* 0, but for the build, is the remainder after the other rows */
    double before, after;
    bool failed; /* in one of the builds, so that it has no difference */
    BtCause cause;
    bool measured;
    const BtFinding *finding; /* may be NULL */
    const char *note;
    bool unrecorded; /* one of the builds has no values of its kind, so it has no difference */
    guint outer;     /* the section that this one is in, or 0 */
    const char *key; /* NULL: that of `row` */
} BtCompared;

typedef struct {
    const BtDifference *difference;
    const BtJobHistory *history;
    guint base, last; /* the two columns */
    const char *within;
    bool nested;                               /* the sections of every depth are wanted */
    bool is_seconds;                           /* which every step that ran has */
    const BtFinding **findings[BT_STEP_KINDS]; /* by row: that of its main cause */
    GArray *rows;
} BtComparing;

/* Fills in `findings` and `rows`. */
void bt_comparing_list(BtComparing *self);
/* NAN if it has none. */
double bt_compared_delta(const BtCompared *row);
