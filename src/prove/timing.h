/* Measures what a change saves: real compiles of a sample, in pairs of before and after. */
#pragma once

#include "prove/check.h"

typedef struct {
    double cpu_seconds, standard_error;
    guint pairs;
} BtSaving;

/* A precompiled header that the side after the change has. */
typedef struct {
    const BtTrialUnit *model; /* whose options it is built with */
    const char *text;         /* the header's path */
} BtNewPch;

/* `units` is of BtTrialUnit, which have passed their check; each gets its `saving`. `pch` may be
 * NULL. If a compile fails after all, that is the verdict. */
bool bt_measure_saving(BtScratch *scratch, const GPtrArray *units, const BtNewPch *pch,
                       BtSaving *saving, BtVerdict *verdict, GError **error);
