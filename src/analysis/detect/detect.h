/* Finds where a series changed its level. It needs no tuning.
 *
 * It works on logarithms, in three stages:
 * 1. Dynamic programming fits flat levels of at least four points: first with outliers capped,
 *    then, from 30 points on, with the noise's own distribution, which may be skewed or have two
 *    peaks. Two points that stand far out at the newest end count as a level too.
 * 2. The series is cut into pieces that are flat or hold one gradual change. A sudden change inside
 *    a gradual one is kept only if the evidence for it is clear.
 * 3. Changes under 2 % or with too little evidence are dropped. More evidence is needed where the
 *    noise is correlated, and the more series are searched. */
#pragma once

#include "analysis/detect/change.h"

/* With fewer, a change is seldom found: it takes a whole level before it, and two points after. */
enum { BT_MIN_POINTS = 6 };

/* BtChange, by `index`. A value of NAN is a gap. `series_count` is how many series are searched
 * along with this one: the more there are, the more evidence a change needs.
 *
 * A sudden change may lie inside a gradual one. Its `before` and `after` are then the levels at
 * that point, and the gradual one's `after` leaves it out. */
GArray *bt_detect(const double *values, size_t count, size_t series_count);

/* The usual distance of a value from its level, as a share of it; never 0. */
double bt_relative_noise(const double *values, size_t count);
