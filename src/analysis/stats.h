/* Small statistics over arrays of doubles. */
#pragma once

#include <glib.h>

/* Reorders `values`. NAN if there are none. */
double bt_quantile(double *values, size_t count, double fraction);
/* Of those that are not NAN, leaving `values` as they are. NAN if there are none. */
double bt_median(const double *values, size_t count);
