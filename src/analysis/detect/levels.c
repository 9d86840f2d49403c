#include "analysis/detect/levels.h"

#include "analysis/stats.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

#define CAP 3.0 /* deviations */
/* A learned shape is smoothed, and mixed with a heavy tail so that nothing is impossible. */
#define KERNEL_WIDTH 0.9 /* deviations, before it narrows with the number of points */
#define HEAVY_SHARE 0.03
#define TAIL_WIDTH 3.0 /* deviations */
#define TAIL_CAP 25.0
enum { CELLS_PER_DEVIATION = 4, MOST_LEVELS = 256, DENSITY_CELLS = 2048 };

/* The levels to choose from. */
typedef struct {
    double at[MOST_LEVELS];
    size_t count;
} Grid;

/* Fills `costs` with what the point at `index` costs at each level. */
typedef void (*Pricing)(const void *context, size_t index, const Grid *grid, double *costs);

static int ascending(const void *a, const void *b)
{
    return BT_COMPARE(*(const double *)a, *(const double *)b);
}

/* Even steps over the range; where that is too wide, the values' own quantiles. */
static void make_grid(Grid *grid, const double *values, size_t count, double noise)
{
    double low = INFINITY, high = -INFINITY, cell = noise / CELLS_PER_DEVIATION;

    for (size_t i = 0; i < count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    if ((high - low) / cell < MOST_LEVELS - 2) {
        grid->count = (size_t)((high - low) / cell) + 2;
        for (size_t k = 0; k < grid->count; k++)
            grid->at[k] = low + (double)k * cell;
        return;
    }
    g_autofree double *sorted = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = values[i];
    qsort(sorted, count, sizeof *sorted, ascending);
    grid->count = MIN(count, MOST_LEVELS);
    for (size_t k = 0; k < grid->count; k++)
        grid->at[k] = sorted[k * count / grid->count];
}

/* The cheapest fit of the points before some place ends with this level. */
typedef struct {
    double cost;
    size_t from, level;
} Ending;

static void fit_cheapest(size_t count, const Grid *grid, Pricing price, const void *context,
                         double step_cost, double *fit)
{
    enum { KEPT = BT_SHORTEST_LEVEL + 1 };
    size_t shortest = MIN(BT_SHORTEST_LEVEL, count), levels = grid->count;
    g_autofree Ending *best = g_new(Ending, count + 1);
    g_autofree double *sums = g_new0(double, KEPT *levels); /* of costs, for the last few places */
    double costs[MOST_LEVELS], opening[MOST_LEVELS]; /* the cheapest way into each level so far */
    size_t opened_at[MOST_LEVELS];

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
            double entry = best[from].cost + step_cost - at_from[k];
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

typedef struct {
    const double *values;
    double noise;
    /* For a learned shape: */
    const double *fit;
    size_t count;
    double width, cell; /* of the kernel, and of a cell of `density` */
    double density[DENSITY_CELLS];
} Noise;

static void price_capped(const void *context, size_t index, const Grid *grid, double *costs)
{
    const Noise *noise = context;
    double scale = 1 / noise->noise, value = noise->values[index];

    for (size_t k = 0; k < grid->count; k++) {
        double distance = (value - grid->at[k]) * scale;
        costs[k] = MIN(distance * distance, CAP * CAP) / 2;
    }
}

void bt_fit_capped(const double *values, size_t count, double noise, double step_cost, double *fit)
{
    Noise model;
    Grid grid = {.count = 0};

    model.values = values;
    model.noise = noise;
    make_grid(&grid, values, count, noise);
    fit_cheapest(count, &grid, price_capped, &model, step_cost, fit);
}

static long cell_of(const Noise *noise, double residual)
{
    return lround(CLAMP(residual / noise->cell, -DENSITY_CELLS, DENSITY_CELLS)) + DENSITY_CELLS / 2;
}

static double kernel(const Noise *noise, long cells)
{
    double distance = (double)cells * noise->cell / noise->width;

    return fabs(distance) < 4 ? exp(-distance * distance / 2) / (noise->width * sqrt(2 * G_PI)) : 0;
}

static void price_learned(const void *context, size_t index, const Grid *grid, double *costs)
{
    const Noise *noise = context;
    long own = cell_of(noise, noise->values[index] - noise->fit[index]);
    double tail_width = TAIL_WIDTH * noise->noise;

    for (size_t k = 0; k < grid->count; k++) {
        double residual = noise->values[index] - grid->at[k], spread = residual / tail_width;
        long cell = cell_of(noise, residual);
        /* A point must not vouch for itself. */
        double others = cell >= 0 && cell < DENSITY_CELLS
                            ? noise->density[cell] - kernel(noise, cell - own)
                            : 0;
        double tail = 1 / (G_PI * tail_width * (1 + MIN(spread * spread, TAIL_CAP)));
        costs[k] = -log((1 - HEAVY_SHARE) * MAX(others, 0) / (double)(noise->count - 1) +
                        HEAVY_SHARE * tail);
    }
}

void bt_fit_learned(const double *values, size_t count, double noise, double step_cost, double *fit)
{
    g_autofree Noise *model = g_new0(Noise, 1);
    Grid grid = {.count = 0};

    model->values = values;
    model->noise = noise;
    model->fit = fit;
    model->count = count;
    model->width = KERNEL_WIDTH * noise * pow((double)count, -0.2);
    model->cell = model->width / 4;
    for (size_t i = 0; i < count; i++) {
        long own = cell_of(model, values[i] - fit[i]);
        for (long cell = MAX(own - 16, 0); cell <= MIN(own + 16, DENSITY_CELLS - 1); cell++)
            model->density[cell] += kernel(model, cell - own);
    }
    make_grid(&grid, values, count, noise);
    fit_cheapest(count, &grid, price_learned, model, step_cost, fit);
}
