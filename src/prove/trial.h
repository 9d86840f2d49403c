/* One piece of advice as a change: which files it edits, and which compiles it affects. */
#pragma once

#include "formats/evidence/internal.h"
#include "prove/timing.h"
#include "views/advise/advice.h"

/* The build folder that advice is tried on. */
typedef struct {
    const BtWork *work;
    BtPlace place;
    char *source_dir, *binary_dir; /* real; the first is the second if no other is known */
    BtScratch scratch;
    BtTrialUnit **unit_of_item; /* each may be NULL */
    GStringChunk *texts;
    guint pch_count;
} BtProver;

typedef struct {
    const BtAdvice *advice;
    GPtrArray *units; /* BtTrialUnit */
    GArray *edits;    /* BtEdit; for an include, its removal and then where it moved to */
    BtNewPch pch;     /* all NULL for an include */
    BtVerdict verdict;
} BtTrial;

/* Its verdict has a `detail` from the first check that fails. */
bool bt_trial_init(BtTrial *trial, BtProver *prover, const BtAdvice *advice, GError **error);
void bt_trial_clear(BtTrial *trial);

/* Checks every unit with the trial's edits on top of `others`, and moves its include to the sources
 * that need it. It stops at the first unit that shows that the advice fails. */
bool bt_trial_check(BtTrial *trial, BtProver *prover, const GArray *others, GError **error);
