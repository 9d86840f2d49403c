/* The time during which at least one of several runs went on. */
#pragma once

#include <stdint.h>

/* Starts as all zeros. */
typedef struct {
    double seconds;
    int64_t end_ms;
} BtElapsed;

/* Runs must be added in order of start. One with no start is taken to overlap no other, and one
 * with no length adds nothing. Returns what it added. */
double bt_elapsed_add(BtElapsed *elapsed, int64_t start_ms, double seconds);
