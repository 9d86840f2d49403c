/* Which builds and comparisons the static site has a file for. The choice depends only on the
 * builds, never on a clock, so that a site is the same on any machine. */
#pragma once

#include "views/stack.h"

/* One file: a build, or with a `base`, a comparison. */
typedef struct {
    int64_t build, base;
    bool whole;    /* all its steps or rows */
    bool adjacent; /* the base is the build before */
    guint rank;    /* lower ones are written first, and those of 0 whatever they cost */
    int64_t steps; /* its cost in time */
    int64_t bytes; /* an estimate */
} BtAppItem;

/* What is left for the whole site. */
typedef struct {
    int64_t steps, bytes;
} BtAppBudget;

/* Enough for four builds each of ten jobs of 5,000 commands. */
#define BT_APP_BUDGET ((BtAppBudget){.steps = 400000, .bytes = 35000000})

bool bt_app_has_steps(const BtStack *stack);
/* The BtAppItem that a branch history needs, its newest build first. `findings` are
 * BtFindingRow. */
GArray *bt_app_plan(const BtStack *stack, const GPtrArray *findings);
/* Estimates the size of each from that of the first. */
void bt_app_plan_estimate(GArray *plan, int64_t first_bytes);
/* Takes the BtAppItem of the lowest rank out of `waiting`, and gives those that fit. It lowers the
 * budget's steps; its bytes are for the caller to lower, once they are known. */
GArray *bt_app_take_round(GArray *waiting, BtAppBudget *budget);
