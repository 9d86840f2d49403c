/* A change in one series, and the search that gathers them. */
#pragma once

#include "analysis/detect/detect.h"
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

#define BT_LEAST_SECONDS 0.05

typedef struct {
    const BtJobHistory *history;
    BtFlags *flags;
    GArray *shifts;
    GArray *moves;   /* BtShift: where everything moved together */
    GArray *waves;   /* BtChange of the pace: where the code made most steps move */
    double *series;  /* the row in hand, with NAN where it did not really run */
    double *scratch; /* as long */
} BtSearch;

/* A climb may begin at the first column or end at the last, so its sides reach a little into it. */
BtShift bt_shift_of(const BtSearch *search, const double *series, BtStepKind kind, guint row,
                    const BtChange *change);
/* Marks those that later ones of the same series took at least half of the way back. */
void bt_shifts_append(GArray *to, GArray *found);
bool bt_shift_is_near(const BtShift *one, const BtShift *other);
bool bt_shift_is_worth_telling(const BtSearch *search, const BtShift *shift);
