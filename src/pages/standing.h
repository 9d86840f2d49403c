/* What the page must say of a job beside its times, so that they are not taken for good news. */
#pragma once

#include "views/stack.h"

typedef struct {
    guint failing;        /* how many of the newest commits failed, in a row */
    int64_t tests_failed; /* in the newest run */
    bool too_short;       /* for times alone to show a change */
} BtStanding;

/* Of a stack that still has all its points. */
BtStanding bt_standing_of(const BtStack *stack);
/* "newest run failed", or how many commits did. */
void bt_append_failing(GString *out, BtStanding standing);
/* A badge after a blank, or nothing. */
void bt_append_failed_tests(GString *out, int64_t count);
