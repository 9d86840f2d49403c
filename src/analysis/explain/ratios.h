/* How the steps of one kind moved between the sides of an event. Ratios are logarithms. */
#pragma once

#include "analysis/explain/context.h"

/* Steps of one kind, and for commands of one role. */
typedef struct {
    BtStepKind kind;
    bool links; /* else the other commands */
} BtGroup;

typedef struct {
    guint count;
    double low, middle, high; /* the quartiles */
    double noise;             /* what chance does to one step's ratio */
    double before, after;     /* the sums of their levels */
} BtRatios;

bool bt_is_in_group(const BtExplaining *self, BtGroup group, guint row);
BtRatios bt_ratios_of(const BtExplaining *self, BtGroup group);
/* The median ratio of the compiles' peak memory; NAN if that is not known. */
double bt_memory_ratio(const BtExplaining *self);
