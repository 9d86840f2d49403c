/* Fits a series with a few flat levels, by dynamic programming over a grid of levels. */
#include "analysis/detect/density.h"
#include "analysis/detect/series.h"
#include "analysis/stats.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

/* What a sudden change costs: in the rough fits, in the last fit of a short series, and of a long
 * one. */
#define ROUGH_COST 5.5
#define SHORT_COST 7.5
#define LEARNED_COST 6.5
#define UNMISTAKABLE 4.0 /* deviations */
enum { CELLS_PER_DEVIATION = 4, MAX_LEVELS = 256 };

/* The levels to choose from. */
typedef struct {
    double at[MAX_LEVELS];
    size_t count;
} Grid;

/* Fills `costs` with what the point at `index` costs at each level. */
typedef void (*CostFunction)(const void *context, size_t index, const Grid *grid, double *costs);

static int ascending(const void *a, const void *b)
{
    return BT_COMPARE(*(const double *)a, *(const double *)b);
}

/* Evenly spaced over the range; where that is too wide, the values' own quantiles. */
static void make_grid(Grid *grid, const double *values, size_t count, double noise)
{
    double low = INFINITY, high = -INFINITY, cell = noise / CELLS_PER_DEVIATION;

    for (size_t i = 0; i < count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    if ((high - low) / cell < MAX_LEVELS - 2) {
        grid->count = (size_t)((high - low) / cell) + 2;
        for (size_t k = 0; k < grid->count; k++)
            grid->at[k] = low + (double)k * cell;
        return;
    }
    g_autofree double *sorted = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = values[i];
    qsort(sorted, count, sizeof *sorted, ascending);
    grid->count = MIN(count, MAX_LEVELS);
    for (size_t k = 0; k < grid->count; k++)
        grid->at[k] = sorted[k * count / grid->count];
}

/* The cheapest fit of the points before some place ends with this level. */
typedef struct {
    double cost;
    size_t from, level;
} Ending;

static void fit_cheapest(size_t count, const Grid *grid, CostFunction price, const void *context,
                         double change_cost, double *fit)
{
    enum { KEPT = BT_SHORTEST_LEVEL + 1 };
    size_t shortest = MIN(BT_SHORTEST_LEVEL, count), levels = grid->count;
    g_autofree Ending *best = g_new(Ending, count + 1);
    g_autofree double *sums = g_new0(double, KEPT *levels); /* of costs, for the last few places */
    double costs[MAX_LEVELS], opening[MAX_LEVELS]; /* the cheapest way into each level so far */
    size_t opened_at[MAX_LEVELS];

    best[0] = (Ending){0};
    for (size_t k = 0; k < levels; k++) {
        opening[k] = INFINITY;
        opened_at[k] = 0;
    }
    for (size_t end = 1; end <= count; end++) {
        size_t from = end - MIN(shortest, end);
        double *sum = sums + end % KEPT * levels;
        const double *previous = sums + (end - 1) % KEPT * levels;
        const double *at_from = sums + from % KEPT * levels;

        price(context, end - 1, grid, costs);
        best[end] = (Ending){INFINITY};
        for (size_t k = 0; k < levels; k++) {
            sum[k] = previous[k] + costs[k];
            if (end < shortest)
                continue;
            double entry = best[from].cost + change_cost - at_from[k];
            if (entry < opening[k]) {
                opening[k] = entry;
                opened_at[k] = from;
            }
            if (opening[k] + sum[k] < best[end].cost)
                best[end] = (Ending){opening[k] + sum[k], opened_at[k], k};
        }
    }
    for (size_t end = count; end > 0; end = best[end].from) {
        for (size_t i = best[end].from; i < end; i++)
            fit[i] = grid->at[best[end].level];
    }
}

/* Half the squared distance, up to a cap, so that one outlier is not a change. */
static void capped_cost(const void *context, size_t index, const Grid *grid, double *costs)
{
    const BtSeries *series = context;
    double scale = 1 / series->noise, value = series->values[index];

    for (size_t k = 0; k < grid->count; k++) {
        double distance = (value - grid->at[k]) * scale;
        costs[k] = MIN(distance * distance, BT_OUTLIER * BT_OUTLIER) / 2;
    }
}

static void learned_cost(const void *context, size_t index, const Grid *grid, double *costs)
{
    for (size_t k = 0; k < grid->count; k++)
        costs[k] = bt_density_cost(context, index, grid->at[k]);
}

/* True if the fit has a sudden change. */
static bool fit_with(BtSeries *series, CostFunction price, const void *context, double change_cost)
{
    Grid grid = {.count = 0};

    make_grid(&grid, series->values, series->count, series->noise);
    fit_cheapest(series->count, &grid, price, context, change_cost, series->levels);
    for (size_t i = 1; i < series->count; i++) {
        if (series->levels[i] != series->levels[0])
            return true;
    }
    return false;
}

/* Most series have no change, and the first rough fit shows that. */
static void fit_long_levels(BtSeries *series, double extra_cost)
{
    bool learns = series->count >= BT_MIN_POINTS_FOR_DENSITY;

    if (!fit_with(series, capped_cost, series, ROUGH_COST + extra_cost / 3) && extra_cost > 0)
        return;
    bt_series_measure_noise(series);
    fit_with(series, capped_cost, series, learns ? ROUGH_COST : SHORT_COST);
    if (learns) {
        g_autofree BtDensity *density = bt_density_new(series);
        fit_with(series, learned_cost, density, LEARNED_COST);
    }
}

/* A level at either end may be shorter than the others, if its points stand further out than any
 * other point does. One point alone is a spike, unless the series has no noise at all. */
static bool fit_short_end(BtSeries *series, bool newest)
{
    size_t count = series->count;

    for (size_t length = BT_SHORTEST_LEVEL - 1; length > 0; length--) {
        size_t from = newest ? count - length : 0, rest = newest ? 0 : length;
        if (count < length + 2 + (length == 1) * 2)
            continue;
        /* In so short a series, the one level that was fitted may be this end's. */
        bool lone = count < 2 * BT_SHORTEST_LEVEL;
        double level = lone ? bt_median(series->values + rest, count - length)
                            : series->levels[newest ? from - 1 : length];
        double furthest = 0, nearest = INFINITY;
        double own = bt_median(series->values + from, length), spread = 0;
        for (size_t i = rest; i < rest + count - length; i++)
            furthest = MAX(furthest, fabs(series->values[i] - (lone ? level : series->levels[i])));
        for (size_t i = from; i < from + length; i++) {
            nearest = MIN(nearest, (series->values[i] - level) * (own > level ? 1 : -1));
            spread = MAX(spread, fabs(series->values[i] - own));
        }
        bool exact = furthest < BT_LEAST_NOISE && series->least_noise <= BT_LEAST_NOISE;
        if (nearest > MAX(UNMISTAKABLE * series->noise, 1.25 * furthest) && spread < nearest / 2 &&
            (length > 1 || (exact && newest))) {
            for (size_t i = 0; i < count; i++)
                series->levels[i] = i >= from && i < from + length ? own
                                    : lone                         ? level
                                                                   : series->levels[i];
            return true;
        }
    }
    return false;
}

static bool belongs_to(const BtSeries *series, size_t point, double level)
{
    double own = fabs(series->values[point] - series->levels[point]);

    return own > BT_OUTLIER * series->noise && fabs(series->values[point] - level) < own / 2;
}

/* A short level takes in a neighbour's point or two, to be long enough. This gives them back. */
static void refine_boundaries(BtSeries *series)
{
    double *fit = series->levels;

    for (size_t i = 1; i + 2 < series->count; i++) {
        if (fit[i] != fit[i - 1] && fit[i + 2] == fit[i] && belongs_to(series, i, fit[i - 1]))
            fit[i] = fit[i - 1];
    }
    for (size_t i = series->count - 1; i-- > 2;) {
        if (fit[i] != fit[i + 1] && fit[i - 2] == fit[i] && belongs_to(series, i, fit[i + 1]))
            fit[i] = fit[i + 1];
    }
}

static void list_sudden_changes(BtSeries *series)
{
    for (size_t i = 1; i < series->count; i++) {
        BtChange sudden = {.index = i, .until = i};
        if (series->levels[i] != series->levels[i - 1])
            g_array_append_val(series->sudden_changes, sudden);
    }
}

/* Whether the points around this one never turn back. */
static bool is_on_slope(const BtSeries *series, size_t point)
{
    bool up = false, down = false;

    for (size_t i = MAX(point, 2) - 1; i <= MIN(point + 2, series->count - 1); i++) {
        up |= series->raw[i] > series->raw[i - 1];
        down |= series->raw[i] < series->raw[i - 1];
    }
    return !(up && down) && point > 0 && point + 1 < series->count;
}

/* The points of a smooth gradual change are far from any level, and are no outliers. */
static void clip_outliers(BtSeries *series)
{
    for (size_t i = 0; i < series->count; i++) {
        double limit = is_on_slope(series, i) ? INFINITY : BT_OUTLIER * series->noise;
        series->clipped[i] =
            series->levels[i] + CLAMP(series->values[i] - series->levels[i], -limit, limit);
    }
}

void bt_fit_levels(BtSeries *series, double extra_cost)
{
    if (series->count < BT_SHORTEST_LEVEL)
        return;
    fit_long_levels(series, extra_cost);
    refine_boundaries(series);
    if (!fit_short_end(series, true) && series->count < 2 * BT_SHORTEST_LEVEL)
        fit_short_end(series, false);
    list_sudden_changes(series);
    if (series->sudden_changes->len > 0)
        clip_outliers(series);
}
