/* What the stages of the detector share. A change is sudden or gradual. Values are logarithms, so
 * that noise is the same size at every level; costs and evidence are in units of log-likelihood. */
#pragma once

#include "analysis/detect/change.h"

#define BT_LEAST_NOISE 0.001
#define BT_MIN_CHANGE 0.02 /* as a logarithm, so about 2 % */
#define BT_OUTLIER 3.0     /* deviations */

/* A level lasts at least this many points, so that a burst of spikes is not one. */
enum { BT_SHORTEST_LEVEL = 4 };

/* The known points of a series. Each value is its level, plus its trend, plus noise. */
typedef struct {
    size_t count;
    size_t *places; /* in the series with its gaps */
    double *raw;
    double raw_scale; /* a raw value moves by this much for each unit that exp(value) does */
    double *values;
    double *clipped; /* the values, with outliers pulled in */
    double *levels;  /* constant between sudden changes */
    double *trend;   /* the sum of the gradual changes */
    double *scratch;
    double noise, least_noise;
    double variance;    /* of the clipped values about their fit */
    double persistence; /* the correlation of one point's noise with the next one's */
    GArray *sudden_changes,
        *gradual_changes; /* BtChange, with indices into these arrays, and logarithms */
} BtSeries;

void bt_series_init(BtSeries *series, const double *values, size_t count);
void bt_series_clear(BtSeries *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtSeries, bt_series_clear)

static inline BtChange *bt_change_at(const GArray *changes, size_t i)
{
    return &g_array_index(changes, BtChange, i);
}

/* Level 0 ends at the first sudden change. The level after the last one starts at the series'
 * end. */
static inline size_t bt_level_start(const BtSeries *series, size_t level)
{
    return level == 0 ? 0
           : level <= series->sudden_changes->len
               ? bt_change_at(series->sudden_changes, level - 1)->index
               : series->count;
}

/* These three read what the levels and the trend leave over. */
void bt_series_measure_noise(BtSeries *series);
double bt_series_variance(const BtSeries *series);
/* `parts` is how many changes were fitted. */
double bt_series_persistence(const BtSeries *series, size_t parts);

/* The stages, in order; each has a file. `extra_cost` is the further evidence that a change needs
 * because many series are searched. */

/* Fits flat levels and lists the sudden changes between them. A gradual change comes out as
 * several. */
void bt_fit_levels(BtSeries *series, double extra_cost);
/* Replaces sudden changes by gradual ones where those fit better. */
void bt_fit_gradual_changes(BtSeries *series, double extra_cost);
/* Drops the sudden changes with too little evidence, and puts each other one at its likeliest
 * place. */
void bt_filter_sudden_changes(BtSeries *series, double extra_cost);
