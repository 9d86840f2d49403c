#include "analysis/stats.h"

#include <math.h>

/* Puts the value of that rank in its place, with none larger before it and none smaller after. */
static void select_rank(double *values, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                double swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
}

double bt_quantile(double *values, size_t count, double fraction)
{
    if (count == 0)
        return NAN;
    double place = fraction * (double)(count - 1), next = INFINITY;
    size_t rank = (size_t)place;

    select_rank(values, (ptrdiff_t)count, (ptrdiff_t)rank);
    if (place == (double)rank)
        return values[rank];
    for (size_t i = rank + 1; i < count; i++)
        next = MIN(next, values[i]);
    return values[rank] + (place - (double)rank) * (next - values[rank]);
}

double bt_median(const double *values, size_t count)
{
    g_autofree double *known = g_new0(double, count);
    size_t used = 0;

    for (size_t i = 0; i < count; i++) {
        if (!isnan(values[i]))
            known[used++] = values[i];
    }
    return bt_quantile(known, used, 0.5);
}

void bt_line_fit_add(BtLineFit *fit, double x, double y)
{
    if (!isnan(x + y))
        *fit = (BtLineFit){fit->count + 1,  fit->x + x,      fit->y + y,
                           fit->xx + x * x, fit->xy + x * y, fit->yy + y * y};
}

double bt_line_fit_slope(const BtLineFit *fit, double *error)
{
    if (fit->count < 5)
        return *error = NAN;
    double xx = fit->xx - fit->x * fit->x / fit->count, xy = fit->xy - fit->x * fit->y / fit->count;
    double yy = fit->yy - fit->y * fit->y / fit->count;

    *error = sqrt(fmax(yy - xy * xy / xx, 0) / (fit->count - 2) / xx);
    return xy / xx;
}
