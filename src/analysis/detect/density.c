#include "analysis/detect/density.h"

#include <math.h>

/* The residuals are smoothed, and mixed with a heavy tail so that nothing is impossible. */
#define KERNEL_WIDTH 0.9 /* deviations, before it narrows with the number of points */
#define WIDE_SHARE 0.2   /* of each point is spread wider, for the sparse flanks */
#define WIDE_FACTOR 3.0
#define TAIL_SHARE 0.03
#define TAIL_WIDTH 3.0 /* deviations */
enum {
    CELLS_PER_DEVIATION = 24,
    REACH = 3 * CELLS_PER_DEVIATION,
    MIDDLE = 15 * CELLS_PER_DEVIATION
};

struct BtDensity {
    double cells_per_unit;
    double kernel[REACH + 1]; /* what one point adds to a cell, by distance */
    double cells[2 * MIDDLE + 1];
    double costs[2 * MIDDLE + 1];
    struct {
        double value;
        int cell;
    } points[];
};

/* The two outermost cells take all that is further out. */
static int cell_of(const BtDensity *density, double residual)
{
    double place = residual * density->cells_per_unit + MIDDLE + 0.5;

    return (int)CLAMP(place, 0, 2 * MIDDLE);
}

static double normal(double distance, double width)
{
    return exp(-pow(distance / width, 2) / 2) / (width * sqrt(2 * G_PI));
}

static bool is_inner(int cell)
{
    return cell > 0 && cell < 2 * MIDDLE;
}

BtDensity *bt_density_new(const BtSeries *series)
{
    BtDensity *density = g_malloc0(sizeof *density + series->count * sizeof *density->points);
    double count = (double)series->count;
    double width = KERNEL_WIDTH * CELLS_PER_DEVIATION * pow(count, -0.2);
    double tail_width = TAIL_WIDTH * CELLS_PER_DEVIATION;

    density->cells_per_unit = CELLS_PER_DEVIATION / series->noise;
    for (int i = 0; i <= REACH; i++)
        density->kernel[i] =
            ((1 - WIDE_SHARE) * normal(i, width) + WIDE_SHARE * normal(i, WIDE_FACTOR * width)) *
            (1 - TAIL_SHARE) / (count - 1);
    for (size_t i = 0; i < series->count; i++) {
        double value = series->values[i] - series->trend[i];
        int own = cell_of(density, value - series->levels[i]);
        density->points[i].value = value;
        density->points[i].cell = own;
        for (int cell = own - REACH; is_inner(own) && cell <= own + REACH; cell++) {
            if (is_inner(cell))
                density->cells[cell] += density->kernel[ABS(cell - own)];
        }
    }
    for (int cell = 0; cell <= 2 * MIDDLE; cell++) {
        density->cells[cell] +=
            TAIL_SHARE / (G_PI * tail_width * (1 + pow((cell - MIDDLE) / tail_width, 2)));
        density->costs[cell] = -log(density->cells[cell]);
    }
    return density;
}

double bt_density_cost(const BtDensity *density, size_t point, double level)
{
    int own = density->points[point].cell;
    int cell = cell_of(density, density->points[point].value - level);

    if (ABS(cell - own) > REACH || !is_inner(cell) || !is_inner(own))
        return density->costs[cell];
    /* A point must not count towards its own density. */
    return -log(density->cells[cell] - density->kernel[ABS(cell - own)]);
}
