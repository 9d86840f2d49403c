/* What a set of commands' starts and ends say about a build. Times are in any one unit. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t start, end;
    int64_t memory; /* 0 if it is not known */
} BtSpan;

/* A stretch in which the same commands ran. */
typedef struct {
    int64_t start, end;
    guint running;
    int64_t memory; /* the sum of their peaks */
} BtSlice;

/* BtSlice, from the first start to the last end. Fills `weights` with each span's share of the wall
 * clock: every slice is shared equally among those running in it. */
GArray *bt_slice_timeline(const BtSpan *spans, guint count, double *weights);

/* Indices, first to last. It walks back from the last end to whatever ended just before each start,
 * so it also follows waits for a free core, and is only an estimate. */
GArray *bt_estimate_chain(const BtSpan *spans, guint count);

/* The first lane that is free at its start, for each span. */
guint *bt_assign_lanes(const BtSpan *spans, guint count);
