/* Whether a change keeps each compile working and its code the same. Both sides are compiled to
 * assembly without optimising, which costs little more than parsing them. */
#pragma once

#include "prove/scratch.h"

typedef enum {
    BT_PROOF_HOLDS,
    BT_PROOF_SAVES_NOTHING,
    BT_PROOF_FAILS,        /* to compile */
    BT_PROOF_CHANGES_CODE, /* though it compiles */
    BT_PROOF_FAILS_BEFORE,
    BT_PROOF_NOT_TRIED,
} BtProofOutcome;

typedef struct {
    BtProofOutcome outcome;
    const BtTrialUnit *unit; /* that shows it; may be NULL */
    char *detail;            /* the first error, a symbol that differs, or why it was not tried */
    char *file;              /* of that error; may be NULL */
} BtVerdict;

void bt_verdict_clear(BtVerdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtVerdict, bt_verdict_clear)

/* From any thread. Each call is for another unit. */
bool bt_check_unit(const BtScratch *scratch, BtTrialUnit *unit, BtVerdict *verdict, GError **error);
/* Sets its `reads`, which stay empty if it cannot be preprocessed. */
bool bt_find_reads(const BtScratch *scratch, BtTrialUnit *unit, GError **error);
