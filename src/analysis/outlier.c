#include "analysis/outlier.h"

#include "analysis/detect/detect.h"
#include "analysis/stats.h"

#include <math.h>

#define FALSE_ALARMS 0.001 /* for each build and pool, if noise is log-normal */
#define MIN_NOISE 0.01     /* these three are logarithms */
#define MIN_CHANGE 0.05
#define MIN_CHANGE_IF_UNCERTAIN 0.2
#define SPIKE_MARGIN 1.25
enum { LEVEL_POINTS = 15, MIN_POOLED = 8, POOLED_FREEDOM = 12, MAX_DIFFERENCE = 5 };

struct BtNoisePool {
    guint count, series;
    GArray *noises;
    double noise;     /* their median; 0 if they are too few, NAN until it is asked for */
    double *spikes;   /* for each column, its highest lone spike in noises */
    double by_chance; /* the height that spikes have reached twice; NAN until it is asked for */
    /* The current series without its gaps and its last value. */
    double *values, *scratch;
    guint *columns;
    guint known, later; /* `later` of them came after the fork point */
};

BtNoisePool *bt_noise_pool_new(guint count)
{
    BtNoisePool *pool = g_new(BtNoisePool, 1);

    *pool = (BtNoisePool){.count = count,
                          .noises = g_array_new(false, false, sizeof(double)),
                          .noise = NAN,
                          .spikes = g_new0(double, count),
                          .by_chance = NAN,
                          .values = g_new0(double, count),
                          .scratch = g_new0(double, count),
                          .columns = g_new0(guint, count)};
    return pool;
}

void bt_noise_pool_free(BtNoisePool *pool)
{
    g_array_unref(pool->noises);
    g_free(pool->spikes);
    g_free(pool->values);
    g_free(pool->scratch);
    g_free(pool->columns);
    g_free(pool);
}

/* False if there is nothing to judge, or nothing to judge it by. */
static bool read_series(BtNoisePool *pool, const BtLastValue *sample)
{
    pool->known = pool->later = 0;
    if (!(sample->values[sample->count - 1] > 0))
        return false;
    for (guint i = 0; i + 1 < sample->count; i++) {
        if (!(sample->values[i] > 0))
            continue;
        pool->columns[pool->known] = i;
        pool->values[pool->known++] = sample->values[i];
        pool->later += i < sample->first_ancestor;
    }
    return pool->known > pool->later;
}

/* From neighbours' differences, which are capped, so that a change or a spike adds little. */
static double noise_of(const BtNoisePool *pool)
{
    guint differences = pool->known - 1;
    double squares = 0;

    for (guint i = 0; i < differences; i++)
        pool->scratch[i] = fabs(log(pool->values[i + 1] / pool->values[i]));
    double cap = MAX_DIFFERENCE * bt_quantile(pool->scratch, differences, 0.5);
    for (guint i = 0; i < differences; i++)
        squares += pow(fmin(pool->scratch[i], cap), 2);
    return fmax(sqrt(squares / differences / 2), MIN_NOISE);
}

void bt_noise_pool_add_noise(BtNoisePool *pool, const BtLastValue *sample)
{
    if (!read_series(pool, sample))
        return;
    /* With little history, how far the others moved in this very build shows the noise. */
    double last = sample->values[sample->count - 1], previous = pool->values[pool->known - 1];
    double noise =
        pool->known < BT_MIN_POINTS_FOR_NOISE ? fabs(log(last / previous)) : noise_of(pool);

    pool->series++;
    if (previous >= sample->least / 10)
        g_array_append_val(pool->noises, noise);
}

static double pooled_noise(BtNoisePool *pool)
{
    GArray *all = pool->noises;

    if (isnan(pool->noise))
        pool->noise =
            all->len >= MIN_POOLED ? bt_quantile((double *)(void *)all->data, all->len, 0.5) : 0;
    return pool->noise;
}

void bt_noise_pool_add_spikes(BtNoisePool *pool, const BtLastValue *sample)
{
    if (!read_series(pool, sample) || pool->known < BT_MIN_POINTS_FOR_NOISE)
        return;
    double noise = fmax(noise_of(pool), pooled_noise(pool));

    for (guint i = 1; i + 1 < pool->known; i++) {
        double around = fmax(pool->values[i - 1], pool->values[i + 1]);
        double *highest = &pool->spikes[pool->columns[i]];
        if (pool->values[i] - around >= sample->least)
            *highest = fmax(*highest, log(pool->values[i] / around) / noise);
    }
}

/* The second highest: one alone may be a regression that was reverted at once. */
static double spikes_by_chance(BtNoisePool *pool)
{
    guint earlier = pool->count - 1;

    if (isnan(pool->by_chance))
        pool->by_chance = bt_quantile(pool->spikes, earlier, (earlier - 2.0) / (earlier - 1));
    return pool->by_chance;
}

/* Student's t, nearly, for a tail that shrinks with the number of series. */
static double noises_allowed(guint series, double freedom)
{
    double tail = 2 * log(series / FALSE_ALARMS), normal_squared = tail - log(2 * G_PI * tail);

    return sqrt(freedom * expm1(normal_squared / (freedom - 0.5)));
}

/* The level since the last change before the fork point; *points tells how many it rests on. */
static double level_of(const BtNoisePool *pool, double noise, guint *points)
{
    const double *values = pool->values + pool->later;
    guint count = pool->known - pool->later;
    g_autoptr(GArray) changes = bt_detect(values, count, 1);
    size_t first = 0;

    for (guint i = 0; i < changes->len; i++)
        first = MAX(first, g_array_index(changes, BtChange, i).until);

    *points = CLAMP(count - (guint)first, 1, LEVEL_POINTS);
    double level = bt_median(values + count - *points, *points), newest = values[count - 1];
    bool fell_back = pool->later && fabs(log(values[-1] / level)) < fabs(log(values[-1] / newest));

    /* The fork point may itself have begun a change, which this build did not cause. */
    if (fabs(log(newest / level)) < 3 * noise || fell_back)
        return level;
    *points = 1;
    return newest;
}

/* A clock that counts whole seconds may flip by one. */
static double rounding_of(const BtLastValue *sample)
{
    for (guint i = 0; i < sample->count; i++) {
        if (sample->values[i] > floor(sample->values[i]))
            return 0;
    }
    return 1;
}

BtOutlier bt_test_last_value(BtNoisePool *pool, const BtLastValue *sample)
{
    if (!read_series(pool, sample))
        return (BtOutlier){NAN};
    BtOutlier it = {pool->values[pool->known - 1],
                    .uncertain = pool->known < BT_MIN_POINTS_FOR_NOISE};
    double value = sample->values[sample->count - 1], noise = pooled_noise(pool);
    double bar = fmax(MIN_CHANGE_IF_UNCERTAIN, 1.5 * noise * noises_allowed(pool->series, 50));

    /* Finding the level is costly, and most values are too near the last few to matter. */
    double near = bt_median(pool->values + pool->known - MIN(pool->known - pool->later, 3),
                            MIN(pool->known - pool->later, 3));
    if (pool->series > 1 && fmax(fabs(value - near), fabs(value - it.level)) < sample->least / 2)
        return it;
    if (!it.uncertain) {
        guint points;
        double freedom = 0.75 * (pool->known - 1) + (noise > 0 ? POOLED_FREEDOM : 0);
        noise = fmax(noise_of(pool), noise);
        it.level = level_of(pool, noise, &points);
        bar = fmax(MIN_CHANGE,
                   noise * fmax(noises_allowed(pool->series, freedom) * sqrt(1 + 1.0 / points),
                                SPIKE_MARGIN * spikes_by_chance(pool)));
    }
    double distance = fabs(value - it.level) - rounding_of(sample);
    it.stands_out =
        distance > 0 && distance >= sample->least && log1p(distance / fmin(value, it.level)) > bar;
    return it;
}
