/* Turns the runs of sections into the times of a stack's cells, so that no instant counts twice. */
#pragma once

#include "views/stack_cell.h"

typedef struct {
    guint cell; /* an index into its point's cells */
    int64_t start_ms;
    double seconds;
} BtStackRun;

/* Sets each cell's `seconds` and `share` from its BtStackRun. The bands must have their parents. */
void bt_stack_share_time(GArray *cells, const GArray *runs);
