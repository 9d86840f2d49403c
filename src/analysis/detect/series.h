/* What the two halves of the detector share: detect.c finds steps, and climbs.c joins them. */
#pragma once

#include "analysis/detect/detect.h"

#define BT_UNMISTAKABLE 4.5 /* deviations */

/* The known points of a series, as logarithms. */
typedef struct {
    size_t count;
    size_t *places; /* in the series with its gaps */
    double *raw, *values, *fit, *scratch;
    double noise, least_noise;
    GArray *steps; /* BtChange, with indices into these arrays and logarithms as levels */
} BtSeries;

static inline BtChange *bt_step_at(const BtSeries *series, size_t i)
{
    return &g_array_index(series->steps, BtChange, i);
}

static inline size_t bt_level_start(const BtSeries *series, size_t step)
{
    return step > 0 ? bt_step_at(series, step - 1)->until : 0;
}

static inline size_t bt_level_end(const BtSeries *series, size_t step)
{
    return step + 1 < series->steps->len ? bt_step_at(series, step + 1)->index : series->count;
}

/* Fits the points from..to with a level, a straight climb from `index` to `until`, and a level.
 * Returns the sum of squared errors, and writes the fit if `fit` is not NULL. */
double bt_fit_ramp(const BtSeries *series, size_t from, size_t to, BtChange *ramp, double *fit);
double bt_squared_error(const BtSeries *series, size_t from, size_t to);

/* A slow climb is one finding, not a staircase. */
void bt_merge_climbs(BtSeries *series);
/* Few climbs are straight, so one comes in pieces. A sharp step beside it stays apart. */
void bt_join_climbs(BtSeries *series);
