/* Fits a series with a few flat levels. Values are logarithms, so that noise is the same size at
 * every level; costs are in units of log-likelihood. */
#pragma once

#include <glib.h>

/* A level lasts at least this many points, so that a burst of spikes is not one. */
#define BT_SHORTEST_LEVEL 4

/* Both write each point's level to `fit`, for the cheapest fit in which a step costs `step_cost`.
 * In the first, a point costs half its squared distance in units of `noise`, up to a cap, so that
 * one outlier cannot buy a step. */
void bt_fit_capped(const double *values, size_t count, double noise, double step_cost, double *fit);
/* This one learns the shape of the noise from what the `fit` that it is given leaves over. Skewed
 * and two-humped noise is then expected instead of surprising. */
void bt_fit_learned(const double *values, size_t count, double noise, double step_cost,
                    double *fit);
