/* Finds where a series changed its level. It needs no tuning; docs/changes.md has the method. */
#pragma once

#include "analysis/detect/change.h"

/* With fewer, a change is seldom found: it takes a whole level before it, and two points after. */
enum { BT_FEWEST_POINTS = 6 };

/* BtChange, by `index`. A value of NAN is a gap. `series_count` is how many series are searched
 * along with this one: the more there are, the more evidence a change needs.
 *
 * A sudden change may lie inside a gradual one. Its `before` and `after` are then the levels at
 * that point, and the gradual one's `after` leaves it out. */
GArray *bt_detect(const double *values, size_t count, size_t series_count);

/* The usual distance of a value from its level, as a share of it; never 0. */
double bt_relative_noise(const double *values, size_t count);
