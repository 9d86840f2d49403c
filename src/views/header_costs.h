/* Loads what analysis/includes needs to put a cost on a build's headers. */
#pragma once

#include "analysis/includes/costs.h"
#include "base/value.h"
#include "store/builds.h"

/* `work` must have evidence. A cache hit gets the time of its last real compile in the job. */
BtHeaderCosts *bt_load_header_costs(BtStore *store, const BtBuild *build, const BtWork *work,
                                    GError **error);

/* In whole microseconds, as traces are. */
static inline BtValue bt_estimate_cell(double seconds)
{
    return bt_real(round(seconds * 1e6) / 1e6);
}

#define BT_NO_INPUTS_HINT                                                                          \
    "What its compiles read is not known: import the folder of a build with Ninja or "             \
    "buildtrend-launch, and in a Makefile add -MD."
