/* Finds the changes in a history's series from their values alone. */
#pragma once

#include "analysis/comparable.h"
#include "analysis/step_change.h"

/* BtStepChange, of every series. With `totals_only`, of the build and its sections. */
GArray *bt_search_history(const BtComparable *comparable, bool totals_only);

typedef struct {
    guint series;       /* that could be judged with their noise known */
    double build_level; /* NAN if the build's own series could not be judged */
} BtJudged;

/* BtStepChange, of the series whose last value stands out. */
GArray *bt_search_last(const BtComparable *comparable, BtJudged *judged);
/* The same of just two series: the build, and all commands together. */
GArray *bt_search_last_speed(const BtComparable *comparable);
