/* The #include lines in the project's headers whose removal would save most. */
#pragma once

#include "analysis/includes/costs.h"

typedef struct {
    guint line;       /* its index */
    double seconds;   /* in the compiles that really ran */
    double *of_items; /* the same for each item */
    GArray *readers;  /* guint: the items that read the line */
    guint savers;     /* how many of them get the header no other way */
    /* The line of another removal that saves much of the same time and should be tried first; or
     * BT_NO_LINE. */
    guint overlaps;
} BtRemoval;

/* BtRemoval. `costs` must have been added up with their lines. */
GArray *bt_find_removals(BtHeaderCosts *costs, double least_seconds);
