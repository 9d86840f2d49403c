/* Compares one build with its job's default branch. views/baseline.h chooses the builds to compare
 * with, and analysis/outlier.h judges the steps that have no evidence. */
#pragma once

#include "analysis/finding.h"
#include "store/builds.h"

/* A step that is over its budget. */
typedef struct {
    BtStepKind kind;
    char *key;
    const char *metric;
    double bound, value;
    const char *budget; /* as it was given */
} BtBudgetOverrun;

typedef struct {
    BtBuild *build;
    const char *metric;
    char *branch;         /* the default one; "" if no build names one */
    char *base_commit;    /* the newest that it is compared with; may be NULL */
    bool at_fork;         /* else that is just the most recent */
    bool base_pruned;     /* the commands of that build are gone */
    char *kept_commit;    /* then, the earlier one whose commands served; may be NULL */
    guint uncompared;     /* changed compiles with only cache hits before them, if they matter */
    guint builds;         /* of the default branch, from which its level and noise were taken */
    bool partial;         /* it skipped much of the work, so its totals were left out */
    guint series;         /* how many were compared; 0 if it failed, or with too little history */
    double level, value;  /* of the whole build; NAN where unknown */
    double runner;        /* how many times slower the machine was; 1 unless it stood out */
    BtFindings *findings; /* never NULL */
    char *accepted;       /* the note, if one of its own commits is accepted; else NULL */
    GArray *includes;     /* BtAddedInclude, which do not affect the verdict; may be NULL */
    GArray *overruns;     /* BtBudgetOverrun, largest first */
} BtCheck;

/* Takes over `build`, which is in `own`; that may be `history` itself. `fork_commit`, which may be
 * NULL, serves if its ancestry is not known. */
BtCheck *bt_check_build(BtStore *history, BtStore *own, BtBuild *build, const char *metric,
                        const char *fork_commit, GError **error);
void bt_check_free(BtCheck *check);

/* Whether one of its findings, or of their steps, counts as a regression. */
bool bt_finding_fails_check(const BtCheck *check, const BtFinding *finding);
/* The note, if the finding is worse and that is accepted; else NULL. */
const char *bt_check_acceptance(const BtCheck *check, const BtFinding *finding);
/* As docs/checking.md lists them. */
const char *bt_check_verdict(const BtCheck *check);
/* Whether it has a regression or broke a budget. */
bool bt_check_failed(const BtCheck *check);
