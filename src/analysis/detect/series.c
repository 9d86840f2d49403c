#include "analysis/detect/series.h"

#include "analysis/stats.h"

#include <math.h>

#define MAX_PERSISTENCE 0.95
#define HIDDEN_BY_CHANGE 3.0
#define CHANCE 0.4 /* standard errors */
enum { MIN_FOR_PERSISTENCE = 20 };

/* The deviation of `scratch`, with outliers clipped so that they count but do not dominate. */
static double spread_of_scratch(const BtSeries *series, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        series->scratch[i] = fabs(series->scratch[i]);
    double fraction = count / 2 < BT_SHORTEST_LEVEL ? 0.5 : 0.65;
    double limit = 2.8 * bt_quantile(series->scratch, count, fraction);
    for (size_t i = 0; i < count; i++)
        sum += pow(MIN(series->scratch[i], limit), 2);
    return count ? sqrt(sum / (double)count) : 0;
}

void bt_series_init(BtSeries *series, const double *values, size_t count)
{
    double low = INFINITY, high = -INFINITY;
    bool whole = true;

    *series = (BtSeries){.places = g_new(size_t, count),
                         .raw = g_new0(double, 6 * count + 1),
                         .sudden_changes = g_array_new(false, false, sizeof(BtChange)),
                         .gradual_changes = g_array_new(false, false, sizeof(BtChange))};
    series->values = series->raw + count;
    series->clipped = series->values + count;
    series->levels = series->clipped + count;
    series->trend = series->levels + count;
    series->scratch = series->trend + count;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            series->places[series->count] = i;
            series->raw[series->count++] = values[i];
            low = MIN(low, values[i]);
            high = MAX(high, values[i]);
            whole &= values[i] == floor(values[i]);
        }
    }
    /* Zero and less have no logarithm, so such a series is shifted up; scaled, so nothing
     * overflows. */
    double lift = low > 0 ? 0 : MAX(high / 2 - low / 2, G_MINDOUBLE) / 4 - low / 4;
    series->raw_scale = low > 0 ? 1 : 4;
    for (size_t i = 0; i < series->count; i++)
        series->values[i] = log(MAX(series->raw[i] / series->raw_scale + lift, G_MINDOUBLE));
    /* Values that are all whole flip between neighbours for no reason, so that is noise too. */
    double unit = whole ? exp(-bt_median(series->values, series->count)) / series->raw_scale : 0;
    series->least_noise = fmax(BT_LEAST_NOISE, MIN(unit, 0.5) * 0.4);

    size_t differences = MAX(series->count, 1) - 1;
    for (size_t i = 0; i < differences; i++)
        series->scratch[i] = series->values[i + 1] - series->values[i];
    series->noise = fmax(spread_of_scratch(series, differences) / G_SQRT2, series->least_noise);
}

void bt_series_clear(BtSeries *series)
{
    g_free(series->places);
    g_free(series->raw);
    g_array_unref(series->sudden_changes);
    g_array_unref(series->gradual_changes);
}

void bt_series_measure_noise(BtSeries *series)
{
    for (size_t i = 0; i < series->count; i++)
        series->scratch[i] = series->values[i] - series->levels[i] - series->trend[i];
    series->noise = fmax(spread_of_scratch(series, series->count), series->least_noise);
}

static double residual(const BtSeries *series, size_t point)
{
    return series->clipped[point] - series->levels[point] - series->trend[point];
}

double bt_series_variance(const BtSeries *series)
{
    double sum = 0;

    for (size_t i = 0; i < series->count; i++)
        sum += pow(residual(series, i), 2);
    return MAX(sum / (double)series->count, pow(series->least_noise, 2));
}

/* Each change that was fitted hides some of the correlation, which is allowed for. As much as
 * chance often gives to independent noise is left out. */
double bt_series_persistence(const BtSeries *series, size_t parts)
{
    double count = (double)series->count, product = 0;

    for (size_t i = 1; i < series->count; i++)
        product += residual(series, i) * residual(series, i - 1);
    double found = product / (bt_series_variance(series) * count);
    double likely = found + (1 + HIDDEN_BY_CHANGE * (double)parts) / count - CHANCE / sqrt(count);
    return series->count < MIN_FOR_PERSISTENCE ? 0 : CLAMP(likely, 0, MAX_PERSISTENCE);
}
