#include "analysis/detect/detect.h"

#include "analysis/detect/levels.h"
#include "analysis/detect/series.h"
#include "analysis/stats.h"

#include <math.h>

#define LEAST_NOISE 0.001
#define LEAST_STEP 0.02 /* as a logarithm, so about 2 % */
#define CLIP 3.0        /* deviations beyond which a point is an outlier */

/* In units of log-likelihood. docs/changes.md says how they were chosen. */
#define FIRST_STEP_COST 7.0
#define CAPPED_STEP_COST 7.5
#define LEARNED_STEP_COST 8.5
#define LEAST_EVIDENCE 4.0
#define LEAST_EVIDENCE_IF_WANDERING 8.0
#define COST_OF_MANY 1.3 /* times the logarithm of the number of series */

enum { FEWEST_TO_LEARN = 30, CLIMB_PER_END = 16 };

static void clear_series(BtSeries *series)
{
    g_free(series->places);
    g_free(series->raw);
    g_array_unref(series->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtSeries, clear_series)

/* The deviation of `scratch`, with outliers clipped so that they count but do not rule. */
static double spread_of_scratch(const BtSeries *series, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        series->scratch[i] = fabs(series->scratch[i]);
    double fraction = count < 2 * BT_SHORTEST_LEVEL ? 0.5 : 0.65;
    double limit = 2.8 * bt_quantile(series->scratch, count, fraction);
    for (size_t i = 0; i < count; i++)
        sum += pow(MIN(series->scratch[i], limit), 2);
    return count ? sqrt(sum / (double)count) : 0;
}

/* Values that are all whole flip between neighbours for no reason, so that is noise too. */
static void read_series(BtSeries *series, const double *values, size_t count)
{
    double low = INFINITY, high = -INFINITY;
    bool whole = true;

    series->places = g_new(size_t, count);
    series->raw = g_new(double, 4 * count + 1);
    series->values = series->raw + count;
    series->fit = series->values + count;
    series->scratch = series->fit + count;
    series->steps = g_array_new(false, false, sizeof(BtChange));
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            series->places[series->count] = i;
            series->raw[series->count++] = values[i];
            low = MIN(low, values[i]);
            high = MAX(high, values[i]);
            whole &= values[i] == floor(values[i]);
        }
    }
    /* Zero and less have no logarithm, so such a series is lifted; halved, so nothing overflows. */
    double lift = low > 0 ? 0 : MAX(high / 2 - low / 2, G_MINDOUBLE) / 2 - low / 2;
    for (size_t i = 0; i < series->count; i++)
        series->values[i] =
            log(MAX(low > 0 ? series->raw[i] : series->raw[i] / 4 + lift / 2, G_MINDOUBLE));
    double unit = whole ? exp(-bt_median(series->values, series->count)) / (low > 0 ? 1 : 4) : 0;
    series->least_noise = fmax(LEAST_NOISE, MIN(unit, 0.5) * 0.4);

    size_t differences = MAX(series->count, 1) - 1;
    for (size_t i = 0; i < differences; i++)
        series->scratch[i] = series->values[i + 1] - series->values[i];
    series->noise = fmax(spread_of_scratch(series, differences) / G_SQRT2, series->least_noise);
}

static bool has_steps(const BtSeries *series)
{
    for (size_t i = 1; i < series->count; i++) {
        if (series->fit[i] != series->fit[0])
            return true;
    }
    return false;
}

static void fit_levels(BtSeries *series, double extra_cost)
{
    const double *values = series->values;
    size_t count = series->count;
    bool learns = count >= FEWEST_TO_LEARN;

    bt_fit_capped(values, count, series->noise, FIRST_STEP_COST + extra_cost / 3, series->fit);
    if (extra_cost > 0 && !has_steps(series))
        return;
    for (size_t i = 0; i < count; i++)
        series->scratch[i] = values[i] - series->fit[i];
    series->noise = fmax(spread_of_scratch(series, count), series->least_noise);
    bt_fit_capped(values, count, series->noise, learns ? FIRST_STEP_COST : CAPPED_STEP_COST,
                  series->fit);
    if (learns)
        bt_fit_learned(values, count, series->noise, LEARNED_STEP_COST, series->fit);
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
                            : series->fit[newest ? from - 1 : length];
        double furthest = 0, nearest = INFINITY;
        double own = bt_median(series->values + from, length), spread = 0;
        for (size_t i = rest; i < rest + count - length; i++)
            furthest = MAX(furthest, fabs(series->values[i] - (lone ? level : series->fit[i])));
        for (size_t i = from; i < from + length; i++) {
            nearest = MIN(nearest, (series->values[i] - level) * (own > level ? 1 : -1));
            spread = MAX(spread, fabs(series->values[i] - own));
        }
        bool exact = furthest < LEAST_NOISE && series->least_noise <= LEAST_NOISE;
        if (nearest > MAX(BT_UNMISTAKABLE * series->noise, 1.25 * furthest) &&
            spread < nearest / 2 && (length > 1 || (exact && newest))) {
            for (size_t i = 0; i < count; i++)
                series->fit[i] = i >= from && i < from + length ? own
                                 : lone                         ? level
                                                                : series->fit[i];
            return true;
        }
    }
    return false;
}

static bool belongs_to(const BtSeries *series, size_t point, double level)
{
    double own = fabs(series->values[point] - series->fit[point]);

    return own > CLIP * series->noise && fabs(series->values[point] - level) < own / 2;
}

/* A short level takes in a neighbour's point or two, to be long enough. This gives them back. */
static void sharpen_steps(BtSeries *series)
{
    double *fit = series->fit;

    for (size_t i = 1; i + 2 < series->count; i++) {
        if (fit[i] != fit[i - 1] && fit[i + 2] == fit[i] && belongs_to(series, i, fit[i - 1]))
            fit[i] = fit[i - 1];
    }
    for (size_t i = series->count - 1; i-- > 2;) {
        if (fit[i] != fit[i + 1] && fit[i - 2] == fit[i] && belongs_to(series, i, fit[i + 1]))
            fit[i] = fit[i + 1];
    }
}

static void list_steps(BtSeries *series)
{
    for (size_t i = 1; i < series->count; i++) {
        BtChange step = {.index = i, .until = i};
        if (series->fit[i] != series->fit[i - 1])
            g_array_append_val(series->steps, step);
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

/* From here on the points are taken with outliers pulled in towards their level. Those of a smooth
 * climb are far from any level, and are no outliers. */
static void clip_outliers(BtSeries *series)
{
    for (size_t i = 0; i < series->count; i++) {
        double limit = is_on_slope(series, i) ? INFINITY : CLIP * series->noise;
        series->values[i] =
            series->fit[i] + CLAMP(series->values[i] - series->fit[i], -limit, limit);
    }
}

static double variance_of(const BtSeries *series)
{
    return MAX(bt_squared_error(series, 0, series->count) / (double)series->count,
               pow(series->least_noise, 2));
}

/* How far one point's error tells the next one's. */
static double persistence(const BtSeries *series)
{
    double product = 0;

    for (size_t i = 1; i < series->count; i++)
        product +=
            (series->values[i] - series->fit[i]) * (series->values[i - 1] - series->fit[i - 1]);
    return product / (variance_of(series) * (double)series->count);
}

/* Noise that wanders holds less evidence than as many independent points do. Each step that was
 * fitted hides some of the wandering, which is allowed for. */
static double redundancy(const BtSeries *series)
{
    double count = (double)series->count, found = persistence(series);
    double likely = found + (1 + 3.0 * series->steps->len) / count;

    if (found < 1.5 / sqrt(count))
        return 1;
    return (1 + MIN(likely, 0.95)) / (1 - MIN(likely, 0.95));
}

/* Drops the step with the least evidence if that is too little. False if none was dropped. */
static bool drop_weakest(BtSeries *series, double extra_cost)
{
    double count = (double)series->count, wandering = redundancy(series), least = 0;
    double variance = variance_of(series);
    size_t weakest = series->steps->len;

    for (size_t i = 0; i < series->steps->len; i++) {
        BtChange *step = bt_step_at(series, i);
        bt_fit_ramp(series, bt_level_start(series, i), bt_level_end(series, i), step, NULL);
        step->evidence = count / 2 * log1p(step->evidence / wandering / (count * variance));

        double needed = (wandering > 1 ? LEAST_EVIDENCE_IF_WANDERING : LEAST_EVIDENCE) + extra_cost;
        bool slight = fabs(step->after - step->before) < LEAST_STEP;
        double margin = slight ? -G_MAXDOUBLE : step->evidence - needed;
        if (margin < least) {
            least = margin;
            weakest = i;
        }
    }
    if (weakest == series->steps->len)
        return false;
    BtChange flat = {.index = series->count, .until = series->count};
    bt_fit_ramp(series, bt_level_start(series, weakest), bt_level_end(series, weakest), &flat,
                series->fit);
    g_array_remove_index(series->steps, (guint)weakest);
    return true;
}

/* A level is the median of its points; a climb's ends make up for it where it has few. */
static GArray *changes_of(const BtSeries *series)
{
    GArray *changes = g_array_new(false, false, sizeof(BtChange));

    for (size_t i = 0; i < series->steps->len; i++) {
        BtChange change = *bt_step_at(series, i);
        size_t from = MIN(bt_level_start(series, i), change.index - 1);
        size_t to = MAX(bt_level_end(series, i), change.until + 1);
        size_t ends = (change.until - change.index) / CLIMB_PER_END;
        size_t before = MAX(change.index - from, ends), after = MAX(to - change.until, ends);
        change.before = bt_median(series->raw + from, before);
        change.after = bt_median(series->raw + to - after, after);
        change.index = series->places[change.index];
        change.until = series->places[change.until];
        if (change.before != change.after)
            g_array_append_val(changes, change);
    }
    return changes;
}

GArray *bt_detect(const double *values, size_t count, size_t series_count)
{
    g_auto(BtSeries) series = {0};
    double extra_cost = series_count > 1 ? COST_OF_MANY * log((double)series_count) : 0;

    read_series(&series, values, count);
    if (series.count >= BT_SHORTEST_LEVEL) {
        fit_levels(&series, extra_cost);
        sharpen_steps(&series);
        if (!fit_short_end(&series, true) && series.count < 2 * BT_SHORTEST_LEVEL)
            fit_short_end(&series, false);
        list_steps(&series);
    }
    if (series.steps->len > 0) {
        clip_outliers(&series);
        bt_merge_climbs(&series);
    }
    while (series.steps->len > 0 && drop_weakest(&series, extra_cost))
        continue;
    bt_join_climbs(&series);
    return changes_of(&series);
}

double bt_relative_noise(const double *values, size_t count)
{
    g_auto(BtSeries) series = {0};

    read_series(&series, values, count);
    return series.noise;
}
