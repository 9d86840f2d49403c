/* Filters and places the sudden changes, with the trend taken out. */
#include "analysis/detect/density.h"
#include "analysis/detect/series.h"

#include <math.h>

/* The fit of the levels has asked for more already, but it took the noise as independent. */
#define MIN_EVIDENCE 3.0
#define PERSISTENCE_COST 22.0 /* times the persistence, which is itself uncertain */
#define OWN_WEIGHT 0.25       /* what the very point counts for, beyond being near */
enum { FURTHEST_MOVE = 16, NEAR = 2 };

/* Of the clipped values without their trend; `sums` are those before each point. */
static double mean_of(const double *sums, size_t from, size_t to)
{
    return (sums[to] - sums[from]) / (double)(to - from);
}

/* Sets the change's levels and evidence. A very small one has no evidence. */
static void weigh(const BtSeries *series, const double *sums, size_t i)
{
    BtChange *sudden = bt_change_at(series->sudden_changes, i);
    size_t from = bt_level_start(series, i), to = bt_level_start(series, i + 2);
    double count = (double)series->count, persistence = series->persistence;
    double points =
        (double)(sudden->index - from) * (double)(to - sudden->index) / (double)(to - from);
    /* Correlated noise looks like a lasting difference more often than like a sudden one. */
    double independent = MIN(points, (pow(1 - persistence, 2) * points + persistence) /
                                         (1 - persistence * persistence));

    sudden->before = mean_of(sums, from, sudden->index);
    sudden->after = mean_of(sums, sudden->index, to);
    double rise = fabs(sudden->after - sudden->before);
    double evidence = count / 2 * log1p(rise * rise * independent / (count * series->variance));
    sudden->evidence = rise < BT_MIN_CHANGE ? 0 : evidence;
}

static void set_levels(BtSeries *series, const double *sums)
{
    for (size_t level = 0; level <= series->sudden_changes->len; level++) {
        size_t from = bt_level_start(series, level), to = bt_level_start(series, level + 1);
        for (size_t point = from; point < to; point++)
            series->levels[point] = mean_of(sums, from, to);
    }
}

static bool borders_short_level(const BtSeries *series, size_t i)
{
    size_t index = bt_level_start(series, i + 1);

    return MIN(index - bt_level_start(series, i), bt_level_start(series, i + 2) - index) <
           BT_SHORTEST_LEVEL;
}

/* How far a change's evidence exceeds what it needs. A short level is there only if it stands out
 * from all the noise, correlated or not. */
static double margin(const BtSeries *series, size_t i, double needed)
{
    return bt_change_at(series->sudden_changes, i)->evidence - needed -
           (borders_short_level(series, i) ? 0 : PERSISTENCE_COST * series->persistence);
}

/* Weakest first, since dropping a change alters the evidence for its neighbours. */
static void drop_weak(BtSeries *series, const double *sums, double needed)
{
    GArray *sudden_changes = series->sudden_changes;

    for (size_t i = 0; i < sudden_changes->len; i++)
        weigh(series, sums, i);
    while (sudden_changes->len > 0) {
        guint weakest = 0;
        double least = INFINITY;
        for (guint i = 0; i < sudden_changes->len; i++) {
            double own = margin(series, i, needed);
            weakest = own < least ? i : weakest;
            least = MIN(least, own);
        }
        if (least > 0)
            break;
        g_array_remove_index(sudden_changes, weakest);
        for (size_t i = MAX(weakest, 1) - 1; i <= weakest && i < sudden_changes->len; i++)
            weigh(series, sums, i);
    }
}

/* The single likeliest place of a faint sudden change is often a lucky point, so the chances of the
 * places near it count too. */
static void place(BtSeries *series, const BtDensity *density, size_t i)
{
    BtChange *sudden = bt_change_at(series->sudden_changes, i);
    size_t index = sudden->index, from = bt_level_start(series, i),
           to = bt_level_start(series, i + 2);
    double costs[2 * FURTHEST_MOVE + 1] = {0}, least = 0, most = 0;

    if (borders_short_level(series, i))
        return;
    size_t first = index - MIN(index - from - BT_SHORTEST_LEVEL, FURTHEST_MOVE);
    int count = (int)(MIN(to - BT_SHORTEST_LEVEL, index + FURTHEST_MOVE) - first) + 1;
    for (int k = 1; k < count; k++) {
        size_t point = first + (size_t)k - 1;
        costs[k] = costs[k - 1] + bt_density_cost(density, point, sudden->before) -
                   bt_density_cost(density, point, sudden->after);
        least = MIN(least, costs[k]);
    }
    for (int k = 0; k < count; k++) {
        double chance = OWN_WEIGHT * exp(least - costs[k]);
        for (int near = MAX(k - NEAR, 0); near <= MIN(k + NEAR, count - 1); near++)
            chance += exp(least - costs[near]);
        if (chance > most) {
            most = chance;
            sudden->index = sudden->until = first + (size_t)k;
        }
    }
}

void bt_filter_sudden_changes(BtSeries *series, double extra_cost)
{
    g_autofree double *sums = g_new0(double, series->count + 1);

    for (size_t i = 0; i < series->count; i++)
        sums[i + 1] = sums[i] + series->clipped[i] - series->trend[i];
    drop_weak(series, sums, MIN_EVIDENCE + extra_cost);
    set_levels(series, sums);
    bt_series_measure_noise(series);
    if (series->sudden_changes->len == 0 || series->count < BT_MIN_POINTS_FOR_DENSITY)
        return;
    g_autofree BtDensity *density = bt_density_new(series);
    for (size_t i = 0; i < series->sudden_changes->len; i++)
        place(series, density, i);
    set_levels(series, sums);
}
