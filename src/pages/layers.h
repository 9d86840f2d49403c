/* The part of a stack that one chart shows: its newest points, and a bounded number of bands. */
#pragma once

#include "pages/palette.h"

typedef struct {
    const BtBand *band; /* NULL for the time outside sections, and for the folded ones */
    char *title;
    int style;
    double *seconds; /* for each point; NAN where it did not run or the point does not count */
} BtLayer;

typedef struct {
    const BtStack *stack;       /* lent */
    const BtStackPoint *points; /* lent */
    guint point_count, count;
    BtLayer at[BT_STYLES]; /* bottom to top */
} BtLayers;

/* Shows the newest `last` points, of which there must be at least one. If they have more
 * sections than there are styles, those that took the least time are folded into one layer. */
BtLayers *bt_layers_new(const BtStack *stack, const BtPalette *palette, guint last);
void bt_layers_free(BtLayers *layers);

/* Of all layers at one point. */
double bt_layers_height(const BtLayers *layers, guint point);
