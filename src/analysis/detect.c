#include "analysis/detect.h"

#include "analysis/levels.h"
#include "analysis/stats.h"

#include <math.h>

#define LEAST_NOISE 0.001
#define LEAST_STEP 0.02  /* as a logarithm, so about 2 % */
#define CLIP 3.0         /* deviations beyond which a point is an outlier */
#define UNMISTAKABLE 4.5 /* deviations */

/* In units of log-likelihood. docs/changes.md says how they were chosen. */
#define FIRST_STEP_COST 7.0
#define CAPPED_STEP_COST 7.5
#define LEARNED_STEP_COST 8.5
#define LEAST_EVIDENCE 4.0
#define LEAST_EVIDENCE_IF_WANDERING 8.0
#define COST_OF_MANY 1.3 /* times the logarithm of the number of series */
#define PART_COST                                                                                  \
    10.0 /* in squared deviations: of each further stair, or of a climb's own ends                 \
          */

enum { FEWEST_TO_LEARN = 30, CLIMB_PER_END = 16 };

/* The known points of a series, as logarithms. */
typedef struct {
    size_t count;
    size_t *places; /* in the series with its gaps */
    double *raw, *values, *fit, *scratch;
    double noise, least_noise;
    GArray *steps; /* BtChange, with indices into these arrays and logarithms as levels */
} Series;

static void clear_series(Series *series)
{
    g_free(series->places);
    g_free(series->raw);
    g_array_unref(series->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, clear_series)

static BtChange *step_at(const Series *series, size_t i)
{
    return &g_array_index(series->steps, BtChange, i);
}

/* The deviation of `scratch`, with outliers clipped so that they count but do not rule. */
static double spread_of_scratch(const Series *series, size_t count)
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
static void read_series(Series *series, const double *values, size_t count)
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

static bool has_steps(const Series *series)
{
    for (size_t i = 1; i < series->count; i++) {
        if (series->fit[i] != series->fit[0])
            return true;
    }
    return false;
}

static void fit_levels(Series *series, double extra_cost)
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
static bool fit_short_end(Series *series, bool newest)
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
        if (nearest > MAX(UNMISTAKABLE * series->noise, 1.25 * furthest) && spread < nearest / 2 &&
            (length > 1 || (exact && newest))) {
            for (size_t i = 0; i < count; i++)
                series->fit[i] = i >= from && i < from + length ? own
                                 : lone                         ? level
                                                                : series->fit[i];
            return true;
        }
    }
    return false;
}

static bool belongs_to(const Series *series, size_t point, double level)
{
    double own = fabs(series->values[point] - series->fit[point]);

    return own > CLIP * series->noise && fabs(series->values[point] - level) < own / 2;
}

/* A short level takes in a neighbour's point or two, to be long enough. This gives them back. */
static void sharpen_steps(Series *series)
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

static void list_steps(Series *series)
{
    for (size_t i = 1; i < series->count; i++) {
        BtChange step = {.index = i, .until = i};
        if (series->fit[i] != series->fit[i - 1])
            g_array_append_val(series->steps, step);
    }
}

/* Whether the points around this one never turn back. */
static bool is_on_slope(const Series *series, size_t point)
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
static void clip_outliers(Series *series)
{
    for (size_t i = 0; i < series->count; i++) {
        double limit = is_on_slope(series, i) ? INFINITY : CLIP * series->noise;
        series->values[i] =
            series->fit[i] + CLAMP(series->values[i] - series->fit[i], -limit, limit);
    }
}

static size_t level_start(const Series *series, size_t step)
{
    return step > 0 ? step_at(series, step - 1)->until : 0;
}

static size_t level_end(const Series *series, size_t step)
{
    return step + 1 < series->steps->len ? step_at(series, step + 1)->index : series->count;
}

/* Fits the points from..to with a level, a straight climb from `index` to `until`, and a level.
 * Returns the sum of squared errors, and writes the fit if `fit` is not NULL. */
static double fit_ramp(const Series *series, size_t from, size_t to, BtChange *ramp, double *fit)
{
    double n = (double)(to - from), sx = 0, sy = 0, sxx = 0, sxy = 0, syy = 0;
    double length = (double)(ramp->until - ramp->index) + 1, origin = series->values[from];

    for (size_t i = from; i < to; i++) {
        double x = CLAMP(((double)i - (double)ramp->index + 1) / length, 0, 1);
        double y = series->values[i] - origin;
        sx += x, sy += y, sxx += x * x, sxy += x * y, syy += y * y;
    }
    double variance = sxx - sx * sx / n, covariance = sxy - sx * sy / n;
    double rise = variance > 1e-9 ? covariance / variance : 0;
    ramp->before = origin + (sy - rise * sx) / n;
    ramp->after = ramp->before + rise;
    ramp->evidence = rise * covariance; /* for now, the squared error that it explains */
    for (size_t i = from; fit && i < to; i++)
        fit[i] = ramp->before + rise * CLAMP(((double)i - (double)ramp->index + 1) / length, 0, 1);
    return MAX(syy - sy * sy / n - rise * covariance, 0);
}

static double squared_error(const Series *series, size_t from, size_t to)
{
    double sum = 0;

    for (size_t i = from; i < to; i++)
        sum += pow(series->values[i] - series->fit[i], 2);
    return sum;
}

/* Moves the climb's ends, by ever smaller strides, while that fits better. Returns the error. */
static double settle_ramp(const Series *series, size_t from, size_t to, BtChange *best)
{
    static const int moves[][2] = {{-1, 0}, {0, 1}, {1, 0}, {0, -1}};
    double least = fit_ramp(series, from, to, best, NULL);

    for (size_t stride = (to - from) / 4; stride > 0;) {
        double before = least;
        for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
            ptrdiff_t index = (ptrdiff_t)best->index + moves[i][0] * (ptrdiff_t)stride;
            ptrdiff_t until = (ptrdiff_t)best->until + moves[i][1] * (ptrdiff_t)stride;
            BtChange ramp = {(size_t)MAX(index, (ptrdiff_t)from + 1),
                             (size_t)CLAMP(until, 0, (ptrdiff_t)to - 1)};
            double error =
                ramp.index <= ramp.until ? fit_ramp(series, from, to, &ramp, NULL) : least;
            if (error < least) {
                least = error;
                *best = ramp;
            }
        }
        stride /= least < before ? 1 : 2;
    }
    return least;
}

/* Sets *best, which holds a first guess, to the best climb, and returns its error and its cost. One
 * that lasts from end to end costs nothing. */
static double choose_ramp(const Series *series, size_t from, size_t to, BtChange *best)
{
    BtChange steady = {from + 1, to - 1}, narrowed = steady;
    double ends_cost = PART_COST * pow(series->noise, 2);
    double of_steady = fit_ramp(series, from, to, &steady, NULL);
    double of_narrowed = settle_ramp(series, from, to, &narrowed) + ends_cost;
    double of_guess = settle_ramp(series, from, to, best) + ends_cost;

    if (MIN(of_steady, of_narrowed) < of_guess)
        *best = of_steady < of_narrowed ? steady : narrowed;
    return MIN(MIN(of_steady, of_narrowed), of_guess);
}

/* Replaces the steps first..last by one climb, if that fits about as well with fewer parts. A lone
 * step names a commit, so it gives way only to a climb that fits clearly better. */
static bool merge_climb(Series *series, size_t first, size_t last)
{
    size_t from = level_start(series, first), to = level_end(series, last);
    double saved = last > first ? (double)(last - first) : -1;
    double allowed = squared_error(series, from, to) + saved * PART_COST * pow(series->noise, 2);
    BtChange best = {step_at(series, first)->index, step_at(series, last)->index};

    if (allowed < 0 || best.index == from || choose_ramp(series, from, to, &best) > allowed)
        return false;
    fit_ramp(series, from, to, &best, series->fit);
    *step_at(series, first) = best;
    g_array_remove_range(series->steps, (guint)first + 1, (guint)(last - first));
    return true;
}

static bool rises(const Series *series, size_t step)
{
    size_t index = step_at(series, step)->index;

    return series->fit[index] > series->fit[index - 1];
}

/* A slow climb is one finding, not a staircase. Long runs are tried first. */
static void merge_climbs(Series *series)
{
    for (size_t first = 0; first < series->steps->len; first++) {
        size_t last = first;
        while (last + 1 < series->steps->len && rises(series, last + 1) == rises(series, first) &&
               level_start(series, first) < step_at(series, first)->index)
            last++;
        while (!merge_climb(series, first, last) && last > first)
            last -= 1 + (last - first) / 8;
    }
}

static double variance_of(const Series *series)
{
    return MAX(squared_error(series, 0, series->count) / (double)series->count,
               pow(series->least_noise, 2));
}

/* How far one point's error tells the next one's. */
static double persistence(const Series *series)
{
    double product = 0;

    for (size_t i = 1; i < series->count; i++)
        product +=
            (series->values[i] - series->fit[i]) * (series->values[i - 1] - series->fit[i - 1]);
    return product / (variance_of(series) * (double)series->count);
}

/* Noise that wanders holds less evidence than as many independent points do. Each step that was
 * fitted hides some of the wandering, which is allowed for. */
static double redundancy(const Series *series)
{
    double count = (double)series->count, found = persistence(series);
    double likely = found + (1 + 3.0 * series->steps->len) / count;

    if (found < 1.5 / sqrt(count))
        return 1;
    return (1 + MIN(likely, 0.95)) / (1 - MIN(likely, 0.95));
}

/* Drops the step with the least evidence if that is too little. False if none was dropped. */
static bool drop_weakest(Series *series, double extra_cost)
{
    double count = (double)series->count, wandering = redundancy(series), least = 0;
    double variance = variance_of(series);
    size_t weakest = series->steps->len;

    for (size_t i = 0; i < series->steps->len; i++) {
        BtChange *step = step_at(series, i);
        fit_ramp(series, level_start(series, i), level_end(series, i), step, NULL);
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
    fit_ramp(series, level_start(series, weakest), level_end(series, weakest), &flat, series->fit);
    g_array_remove_index(series->steps, (guint)weakest);
    return true;
}

/* Few climbs are straight, so one comes in pieces. A sharp step beside it stays apart. */
static void join_climbs(Series *series)
{
    for (size_t i = series->steps->len; i-- > 1;) {
        BtChange *first = step_at(series, i - 1);
        const BtChange *second = step_at(series, i);
        double rise = first->after - first->before, next_rise = second->after - second->before;
        size_t length = first->until - first->index, next_length = second->until - second->index;
        double sharp = MAX(length ? 0 : fabs(rise), next_length ? 0 : fabs(next_rise));

        if (rise * next_rise > 0 && sharp < UNMISTAKABLE * series->noise &&
            second->index - first->until <= (length + next_length) / 2) {
            first->until = second->until;
            first->after = second->after;
            first->evidence += second->evidence;
            g_array_remove_index(series->steps, (guint)i);
        }
    }
}

/* A level is the median of its points; a climb's ends make up for it where it has few. */
static GArray *changes_of(const Series *series)
{
    GArray *changes = g_array_new(false, false, sizeof(BtChange));

    for (size_t i = 0; i < series->steps->len; i++) {
        BtChange change = *step_at(series, i);
        size_t from = MIN(level_start(series, i), change.index - 1);
        size_t to = MAX(level_end(series, i), change.until + 1);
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
    g_auto(Series) series = {0};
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
        merge_climbs(&series);
    }
    while (series.steps->len > 0 && drop_weakest(&series, extra_cost))
        continue;
    join_climbs(&series);
    return changes_of(&series);
}

double bt_relative_noise(const double *values, size_t count)
{
    g_auto(Series) series = {0};

    read_series(&series, values, count);
    return series.noise;
}
