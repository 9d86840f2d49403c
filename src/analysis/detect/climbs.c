/* Turns staircases into climbs. */
#include "analysis/detect/series.h"

#include <math.h>

/* In squared deviations: of each further stair, or of a climb's own ends. */
#define PART_COST 10.0

double bt_fit_ramp(const BtSeries *series, size_t from, size_t to, BtChange *ramp, double *fit)
{
    double n = (double)(to - from), sx = 0, sy = 0, sxx = 0, sxy = 0, syy = 0;
    double origin = series->values[from];

    for (size_t i = from; i < to; i++) {
        double x = bt_share_climbed(ramp->index, ramp->until, i);
        double y = series->values[i] - origin;
        sx += x, sy += y, sxx += x * x, sxy += x * y, syy += y * y;
    }
    double variance = sxx - sx * sx / n, covariance = sxy - sx * sy / n;
    double rise = variance > 1e-9 ? covariance / variance : 0;
    ramp->before = origin + (sy - rise * sx) / n;
    ramp->after = ramp->before + rise;
    ramp->evidence = rise * covariance; /* for now, the squared error that it explains */
    for (size_t i = from; fit && i < to; i++)
        fit[i] = ramp->before + rise * bt_share_climbed(ramp->index, ramp->until, i);
    return MAX(syy - sy * sy / n - rise * covariance, 0);
}

double bt_squared_error(const BtSeries *series, size_t from, size_t to)
{
    double sum = 0;

    for (size_t i = from; i < to; i++)
        sum += pow(series->values[i] - series->fit[i], 2);
    return sum;
}

/* Moves the climb's ends, by ever smaller strides, while that fits better. Returns the error. */
static double settle_ramp(const BtSeries *series, size_t from, size_t to, BtChange *best)
{
    static const int moves[][2] = {{-1, 0}, {0, 1}, {1, 0}, {0, -1}};
    double least = bt_fit_ramp(series, from, to, best, NULL);

    for (size_t stride = (to - from) / 4; stride > 0;) {
        double before = least;
        for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
            ptrdiff_t index = (ptrdiff_t)best->index + moves[i][0] * (ptrdiff_t)stride;
            ptrdiff_t until = (ptrdiff_t)best->until + moves[i][1] * (ptrdiff_t)stride;
            BtChange ramp = {(size_t)MAX(index, (ptrdiff_t)from + 1),
                             (size_t)CLAMP(until, 0, (ptrdiff_t)to - 1)};
            double error =
                ramp.index <= ramp.until ? bt_fit_ramp(series, from, to, &ramp, NULL) : least;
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
static double choose_ramp(const BtSeries *series, size_t from, size_t to, BtChange *best)
{
    BtChange steady = {from + 1, to - 1}, narrowed = steady;
    double ends_cost = PART_COST * pow(series->noise, 2);
    double of_steady = bt_fit_ramp(series, from, to, &steady, NULL);
    double of_narrowed = settle_ramp(series, from, to, &narrowed) + ends_cost;
    double of_guess = settle_ramp(series, from, to, best) + ends_cost;

    if (MIN(of_steady, of_narrowed) < of_guess)
        *best = of_steady < of_narrowed ? steady : narrowed;
    return MIN(MIN(of_steady, of_narrowed), of_guess);
}

/* Replaces the steps first..last by one climb, if that fits about as well with fewer parts. A lone
 * step names a commit, so it gives way only to a climb that fits clearly better. */
static bool merge_climb(BtSeries *series, size_t first, size_t last)
{
    size_t from = bt_level_start(series, first), to = bt_level_end(series, last);
    double saved = last > first ? (double)(last - first) : -1;
    double allowed = bt_squared_error(series, from, to) + saved * PART_COST * pow(series->noise, 2);
    BtChange best = {bt_step_at(series, first)->index, bt_step_at(series, last)->index};

    if (allowed < 0 || best.index == from || choose_ramp(series, from, to, &best) > allowed)
        return false;
    bt_fit_ramp(series, from, to, &best, series->fit);
    *bt_step_at(series, first) = best;
    g_array_remove_range(series->steps, (guint)first + 1, (guint)(last - first));
    return true;
}

static bool rises(const BtSeries *series, size_t step)
{
    size_t index = bt_step_at(series, step)->index;

    return series->fit[index] > series->fit[index - 1];
}

/* Long runs are tried first. */
void bt_merge_climbs(BtSeries *series)
{
    for (size_t first = 0; first < series->steps->len; first++) {
        size_t last = first;
        while (last + 1 < series->steps->len && rises(series, last + 1) == rises(series, first) &&
               bt_level_start(series, first) < bt_step_at(series, first)->index)
            last++;
        while (!merge_climb(series, first, last) && last > first)
            last -= 1 + (last - first) / 8;
    }
}

void bt_join_climbs(BtSeries *series)
{
    for (size_t i = series->steps->len; i-- > 1;) {
        BtChange *first = bt_step_at(series, i - 1);
        const BtChange *second = bt_step_at(series, i);
        double rise = first->after - first->before, next_rise = second->after - second->before;
        size_t length = first->until - first->index, next_length = second->until - second->index;
        double sharp = MAX(length ? 0 : fabs(rise), next_length ? 0 : fabs(next_rise));

        if (rise * next_rise > 0 && sharp < BT_UNMISTAKABLE * series->noise &&
            second->index - first->until <= (length + next_length) / 2) {
            first->until = second->until;
            first->after = second->after;
            first->evidence += second->evidence;
            g_array_remove_index(series->steps, (guint)i);
        }
    }
}
