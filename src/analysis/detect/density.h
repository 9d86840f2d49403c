/* The distribution of a series' noise, learned from what its levels and trend leave over. Skewed
 * and bimodal noise is then expected instead of surprising. */
#pragma once

#include "analysis/detect/series.h"

/* With fewer points there is too little to learn from. */
enum { BT_MIN_POINTS_FOR_DENSITY = 30 };

typedef struct BtDensity BtDensity;

/* Free it with g_free. */
BtDensity *bt_density_new(const BtSeries *series);
/* Minus the log of the density of that point's noise, if the point is at `level`. */
double bt_density_cost(const BtDensity *density, size_t point, double level);
