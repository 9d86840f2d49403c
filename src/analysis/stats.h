/* Small statistics over arrays of doubles. */
#pragma once

#include <glib.h>

/* Reorders `values`. NAN if there are none. */
double bt_quantile(double *values, size_t count, double fraction);
/* Of those that are not NAN, leaving `values` as they are. NAN if there are none. */
double bt_median(const double *values, size_t count);

/* A straight line through points, by least squares. Start from zero. */
typedef struct {
    double count, x, y, xx, xy, yy;
} BtLineFit;

/* A point with a NAN is skipped. */
void bt_line_fit_add(BtLineFit *fit, double x, double y);
/* Sets *error to its standard error. Both are NAN with fewer than five points. */
double bt_line_fit_slope(const BtLineFit *fit, double *error);
