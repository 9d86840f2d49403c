/* Searches a history's series for changes, which views/changes/explain.h then puts into words. */
#pragma once

#include "views/changes/pace.h"

typedef struct {
    BtStepKind kind;
    guint row;
    guint index, until; /* columns, as in BtChange */
    guint previous;     /* the last column at the old level */
    double before, after;
    BtSides sides;
    BtCommonMove move; /* if this is everything moving together */
    bool current;
    double rank;
} BtShift;

/* BtShift, largest effect first. */
GArray *bt_search_history(const BtJobHistory *history, BtFlags *flags);
