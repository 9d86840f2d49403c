/* Least-squares fits of a level, a ramp and a level to any stretch of a series. */
#pragma once

#include "analysis/detect/series.h"

/* Sums over the points before some place. With them a fit takes constant time. */
typedef struct {
    double y, yy;
    long double ty, tty; /* these grow with the cube of the length */
} BtSums;

typedef struct {
    size_t from, to;     /* the points that are fitted */
    size_t index, until; /* as in BtChange; both are `to` if the fit is flat */
    double before, rise;
    double curve; /* from -1, a slow start, to 1, a slow end */
    double cost;  /* of the residuals, and of the ramp */
} BtRamp;

/* Of the clipped values. Free them with g_free. */
BtSums *bt_sums_new(const BtSeries *series);
BtRamp bt_ramp_flat(const BtSums *sums, size_t from, size_t to, double variance);
/* The cheapest fit, which may be flat. */
BtRamp bt_ramp_best(const BtSums *sums, size_t from, size_t to, double variance);

static inline double bt_ramp_at(const BtRamp *ramp, size_t point)
{
    double x = bt_change_progress(ramp->index, ramp->until, point);

    return ramp->before + ramp->rise * (x + ramp->curve * x * (1 - x));
}
