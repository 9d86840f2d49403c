/* A series moving to a new level. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    size_t index; /* of the first point at the new level, or of the start of a gradual change */
    size_t until; /* the point at which the new level is reached: `index`, unless it is gradual */
    double before, after;
    double evidence; /* the log of how much likelier the series is with this change than without */
} BtChange;

/* How much of a change from `index` to `until` has happened at a point, from 0 to 1. */
static inline double bt_change_progress(size_t index, size_t until, size_t point)
{
    double share = ((double)point - (double)index + 1) / ((double)(until - index) + 1);

    return CLAMP(share, 0, 1);
}
