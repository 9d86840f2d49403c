/* Tries a build's `include` and `pch` advice on a scratch overlay of its build folder. */
#pragma once

#include "prove/check.h"
#include "views/advise/advice.h"

typedef struct {
    const BtAdvice *advice;
    BtProofOutcome outcome;
    char *source;   /* of the compile that shows it; may be NULL */
    char *detail;   /* as in BtVerdict; may be NULL */
    char *left_out; /* why the patch lacks it though it passed; may be NULL */
    guint commands, moves;
    double saves_cpu_seconds, standard_error, saves_seconds; /* NAN unless it was timed */
} BtProof;

typedef struct {
    const char *folder; /* real */
    GHashTable *units;  /* from bt_command_lines_load */
    BtAdviser *adviser;
    int64_t limit;  /* of the pieces of advice to try */
    GString *patch; /* if set, gets the compatible changes as a diff */
} BtProveOptions;

/* BtProof, in the order of the advice. */
GArray *bt_prove(const BtProveOptions *proving, GError **error);
