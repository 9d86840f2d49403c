/* One series moving to a new level. */
#pragma once

#include "analysis/finding.h"

#define BT_LEAST_SECONDS 0.05
/* The share by which page faults may differ for the same work. They repeat to a tenth of it. */
#define BT_SAME_PAGE_FAULTS 0.02

typedef struct {
    BtStepKind kind;
    guint row; /* 0, but for the build, stands for all steps of the kind together */
    guint column, until, previous; /* as in BtFinding */
    guint earliest, latest;        /* the columns at which noise allows that it really began */
    double before, after; /* both at the machine's speed after it; NAN where the step is absent */
    bool faint;           /* so near the noise that it may be part of a gradual change */
    bool blurred;         /* it came over several columns, of which `column` is just one */
    bool uncertain;       /* too few builds show how noisy the step is */
    bool by_size;         /* `before` is worked out from the size of the inputs */
    BtCause cause;        /* BT_CAUSE_NONE until it is explained */
    bool measured;
    const BtCulprit *culprit; /* may be NULL */
} BtStepChange;

static inline double bt_change_delta(const BtStepChange *change)
{
    return bt_delta(change->before, change->after);
}

static inline BtStepChange *bt_change_at(const GArray *changes, guint index)
{
    return &g_array_index(changes, BtStepChange, index);
}

static inline bool bt_is_common(const BtStepChange *change)
{
    return change->row == 0 && change->kind != BT_STEP_BUILD;
}
