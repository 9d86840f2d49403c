/* A stack's bands, and the time of one band at one point. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One section, through all builds. */
typedef struct BtBand BtBand;
struct BtBand {
    char *key, *title;
    int depth;             /* only bands of depth 0 are stacked */
    const BtBand *parent;  /* NULL at the top, and if the parent was never recorded */
    guint index;           /* in the stack's `bands` */
    int64_t first_seen_ms; /* the start of the earliest build that has it */
};

typedef struct {
    const BtBand *band;
    double seconds; /* in which any of its runs went on */
    double share;   /* its height in the stack: less, if other sections ran beside it */
    int runs;
    bool incomplete;
} BtStackCell;
