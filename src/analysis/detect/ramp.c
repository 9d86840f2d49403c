#include "analysis/detect/ramp.h"

#include <math.h>

#define RAMP_COST 6.0
#define END_COST 2.0         /* for each end that is not an end of the stretch */
#define SHORTNESS_COST 100.0 /* divided by the length: a quick rise is usually sudden */
#define CURVE_COST 4.0
enum { SHORTEST_RAMP = 4, FIRST_TRIES = 4 };

BtSums *bt_sums_new(const BtSeries *series)
{
    BtSums *sums = g_new0(BtSums, series->count + 1);

    for (size_t i = 0; i < series->count; i++) {
        double y = series->clipped[i];
        long double t = (long double)i;
        sums[i + 1] = (BtSums){sums[i].y + y, sums[i].yy + y * y, sums[i].ty + t * y,
                               sums[i].tty + t * t * y};
    }
    return sums;
}

BtRamp bt_ramp_flat(const BtSums *sums, size_t from, size_t to, double variance)
{
    double sum = sums[to].y - sums[from].y, mean = sum / (double)(to - from);
    double error = sums[to].yy - sums[from].yy - sum * mean;

    return (BtRamp){from, to, to, to, mean, 0, 0, error / (2 * variance)};
}

typedef struct {
    const BtSums *sums;
    double variance;
    BtRamp flat, best;
} Search;

/* Keeps the ramp if it is the best so far. It is a regression on x, the share of the ramp's length
 * that is done at a point, and on b = x(1 - x), which curves it. */
static void try_ramp(Search *search, ptrdiff_t start, ptrdiff_t end)
{
    const BtSums *sums = search->sums;
    const BtRamp *flat = &search->flat;
    size_t index = (size_t)MAX(start, (ptrdiff_t)flat->from + 1);
    size_t until = (size_t)CLAMP(end, 0, (ptrdiff_t)flat->to - 1);

    if (until + 1 < index + SHORTEST_RAMP)
        return;
    double count = (double)(flat->to - flat->from), length = (double)(until + 1 - index);
    double after = (double)(flat->to - until - 1), origin = (double)(index - 1);
    const BtSums *first = &sums[index], *last = &sums[until + 1];
    double y = last->y - first->y;
    long double ty = last->ty - first->ty, tty = last->tty - first->tty;
    /* Sums over the ramp, of the powers of x, and of two of them times y. */
    double x1 = (length + 1) / 2, x2 = x1 * (2 * length + 1) / (3 * length), x3 = x1 * x1 / length;
    double x4 = x2 * (3 * length * (length + 1) - 1) / (5 * length * length);
    double x1y = (double)(ty - origin * y) / length;
    double x2y = (double)(tty - origin * (2 * ty - (long double)origin * y)) / (length * length);
    /* Sums over the stretch; the products are taken about the means. */
    double x = x1 + after, b = x1 - x2;
    double xx = x2 + after - x * x / count, xb = x2 - x3 - x * b / count;
    double bb = x2 - 2 * x3 + x4 - b * b / count;
    double xy = x1y + sums[flat->to].y - last->y - x * flat->before;
    double by = x1y - x2y - b * flat->before;
    double best_curve = (xx * by - xb * xy) / (bb * xy - xb * by);

    for (int curved = 0; curved <= 1; curved++) {
        double curve = curved ? CLAMP(best_curve, -1, 1) : 0, covariance = xy + curve * by;
        double rise = covariance / (xx + curve * (2 * xb + curve * bb));
        double cost = flat->cost - rise * covariance / (2 * search->variance) + RAMP_COST +
                      END_COST * ((index > flat->from + 1) + (after > 0)) + CURVE_COST * curved +
                      SHORTNESS_COST / length;
        if (cost < search->best.cost) {
            double before = flat->before - rise * (x + curve * b) / count;
            search->best = (BtRamp){flat->from, flat->to, index, until, before, rise, curve, cost};
        }
    }
}

/* Tries a few ramps, then moves the ends of the best by ever smaller strides. */
BtRamp bt_ramp_best(const BtSums *sums, size_t from, size_t to, double variance)
{
    static const int moves[][2] = {{-1, 0}, {0, 1}, {1, 0}, {0, -1}, {1, -1}, {-1, 1}};
    Search search = {sums, variance, bt_ramp_flat(sums, from, to, variance), {.cost = INFINITY}};
    ptrdiff_t first = (ptrdiff_t)from, count = (ptrdiff_t)(to - from);

    for (ptrdiff_t start = 0; start < FIRST_TRIES; start++) {
        for (ptrdiff_t end = start + 1; end <= FIRST_TRIES; end++)
            try_ramp(&search, first + count * start / FIRST_TRIES,
                     first + count * end / FIRST_TRIES);
    }
    for (ptrdiff_t stride = count / FIRST_TRIES; stride > 0 && isfinite(search.best.cost);) {
        BtRamp last = search.best;
        for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
            try_ramp(&search, (ptrdiff_t)last.index + moves[i][0] * stride,
                     (ptrdiff_t)last.until + moves[i][1] * stride);
        stride /= search.best.cost < last.cost ? 1 : 2;
    }
    return search.best.cost < search.flat.cost ? search.best : search.flat;
}
