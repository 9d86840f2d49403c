#include "analysis/detect/detect.h"

#include "analysis/detect/series.h"
#include "analysis/stats.h"
#include "base/number.h"

#include <math.h>

#define COST_OF_MANY 1.3 /* times the logarithm of the number of series */
/* A level is read from the points nearest to its change: as many as give the change's size to a
 * twentieth, and at least these. Further off, a drift too faint to report would distort it. */
#define POINTS_FOR_ONE_DEVIATION 1250.0
#define MIN_FOR_LEVEL 20.0

/* The raw value that a point would have if its logarithm were greater by `shift`. */
static double shifted(const BtSeries *series, size_t point, double shift)
{
    return series->raw[point] + exp(series->values[point]) * expm1(shift) * series->raw_scale;
}

/* The median of the points from..to, with the trend held at that of the point `at`. */
static double level_at(const BtSeries *series, size_t from, size_t to, size_t at)
{
    for (size_t i = from; i < to; i++)
        series->scratch[i - from] = shifted(series, i, series->trend[at] - series->trend[i]);
    return bt_quantile(series->scratch, to - from, 0.5);
}

static BtChange raw_sudden_change(const BtSeries *series, size_t i)
{
    BtChange sudden = *bt_change_at(series->sudden_changes, i);
    double wanted =
        POINTS_FOR_ONE_DEVIATION * pow(series->noise / (sudden.after - sudden.before), 2);
    size_t points = (size_t)MIN(MAX(wanted, MIN_FOR_LEVEL), (double)series->count);
    size_t index = sudden.index, from = index - MIN(index - bt_level_start(series, i), points);
    size_t to = MIN(bt_level_start(series, i + 2), index + points);

    sudden.before = level_at(series, from, index, index);
    sudden.after = level_at(series, index, to, index);
    return sudden;
}

static BtChange raw_gradual_change(const BtSeries *series, size_t i)
{
    BtChange gradual = *bt_change_at(series->gradual_changes, i);
    size_t start = gradual.index - 1;
    double to_level = series->levels[start] + series->trend[start] - series->values[start];

    gradual.before = shifted(series, start, to_level + gradual.before);
    gradual.after = shifted(series, start, to_level + gradual.after);
    return gradual;
}

static void add_change(GArray *changes, const BtSeries *series, BtChange change)
{
    change.index = series->places[change.index];
    change.until = series->places[change.until];
    if (change.before != change.after)
        g_array_append_val(changes, change);
}

static int by_index(const void *a, const void *b)
{
    return BT_COMPARE(((const BtChange *)a)->index, ((const BtChange *)b)->index);
}

GArray *bt_detect(const double *values, size_t count, size_t series_count)
{
    GArray *changes = g_array_new(false, false, sizeof(BtChange));
    double extra_cost = series_count > 1 ? COST_OF_MANY * log((double)series_count) : 0;
    g_auto(BtSeries) series = {0};

    bt_series_init(&series, values, count);
    bt_fit_levels(&series, extra_cost);
    if (series.sudden_changes->len == 0)
        return changes;
    bt_fit_gradual_changes(&series, extra_cost);
    bt_filter_sudden_changes(&series, extra_cost);
    for (size_t i = 0; i < series.sudden_changes->len; i++)
        add_change(changes, &series, raw_sudden_change(&series, i));
    for (size_t i = 0; i < series.gradual_changes->len; i++)
        add_change(changes, &series, raw_gradual_change(&series, i));
    g_array_sort(changes, by_index);
    return changes;
}

double bt_relative_noise(const double *values, size_t count)
{
    g_auto(BtSeries) series = {0};

    bt_series_init(&series, values, count);
    return series.noise;
}
