/* Finds where a series changed its level. It needs no tuning; docs/changes.md has the method. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With fewer, a change is seldom found: it takes a whole level before it, and two points after. */
enum { BT_FEWEST_POINTS = 6 };

typedef struct {
    size_t index; /* of the first point at the new level, or of the start of a slow climb */
    size_t until; /* the point at which the new level is reached: `index`, unless it is gradual */
    double before, after;
    double evidence; /* the log of how much likelier the series is with this change than without */
} BtChange;

/* How much of a change from `index` to `until` has happened at a point, from 0 to 1. */
static inline double bt_share_climbed(size_t index, size_t until, size_t point)
{
    double share = ((double)point - (double)index + 1) / ((double)(until - index) + 1);

    return CLAMP(share, 0, 1);
}

/* BtChange, by `index`. A value of NAN is a gap. `series_count` is how many series are searched
 * along with this one: the more there are, the more evidence a change needs.
 *
 * A sudden change may lie inside a gradual one. Its `before` and `after` are then the levels at
 * that point, and the gradual one's `after` leaves it out. */
GArray *bt_detect(const double *values, size_t count, size_t series_count);

/* The usual distance of a value from its level, as a share of it; never 0. */
double bt_relative_noise(const double *values, size_t count);
