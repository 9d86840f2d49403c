/* Finds long tests that start so late that they hold up the end of a parallel test run. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    double start, seconds;
    guint processors;
    bool passed;
} BtTestRun;

enum { BT_MAX_LATE_TESTS = 8 };

typedef struct {
    BtTestRun tests[BT_MAX_LATE_TESTS]; /* longest first */
    guint count, slots;
    double delay;         /* how much sooner the first could have started */
    double saves_seconds; /* if all of them started first, by replay */
    bool ran_alone;       /* the first did, so it may have had to */
} BtLateTests;

/* Sorts `runs` (BtTestRun). The result holds BtLateTests.
 *
 * A run's dependencies are not recorded. So a test that started only after job slots had stood
 * free is taken to have waited for something, and no test is moved to before that moment. */
GArray *bt_find_late_tests(GArray *runs);
