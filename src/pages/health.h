/* What the page shows of a job besides its times: failures, and too little history. */
#pragma once

#include "views/stack.h"

typedef struct {
    guint failing;        /* how many of the newest commits failed, in a row */
    int64_t tests_failed; /* in the newest run */
    bool too_short;       /* for times alone to show a change */
} BtJobHealth;

/* Of a stack that still has all its points. */
BtJobHealth bt_job_health(const BtStack *stack);
/* "newest run failed", or how many commits did. */
void bt_append_failing(GString *out, BtJobHealth health);
/* A badge after a blank, or nothing. */
void bt_append_failed_tests(GString *out, int64_t count);
