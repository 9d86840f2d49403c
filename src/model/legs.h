/* The legs of a matrix may record under one name. These distinguish them from the attempts of one
 * job. */
#pragma once

#include "model/part.h"

/* One of the timings records that have the same commit, machine and job. */
typedef struct {
    const BtPart *part;
    const char *recorder; /* the recorder's notes, or NULL */
    bool is_known;        /* to be a leg */
} BtLeg;

/* Whether neither can be a re-run or a later state of the other. */
bool bt_legs_differ(BtLeg a, BtLeg b);
/* Of the records that `incoming` does not differ from, it is another attempt of the one that ranks
 * highest. */
int bt_leg_rank(const BtPart *held, const BtPart *incoming);
/* JOB (SPEC), with a number if that does not tell it from the `others` (BtPart). */
char *bt_leg_name(const BtPart *part, const GPtrArray *others);
