/* Fixed bounds on steps, given as STEP[:KEY][:METRIC]=AMOUNT. */
#pragma once

#include "views/check/check.h"

typedef struct {
    const char *text; /* as it was given */
    BtStepKind kind;
    char *pattern; /* of keys, with * and ? */
    const char *metric;
    double bound;
    bool matched; /* by a step of some build so far */
} BtBudget;

/* BtBudget, which borrow from `texts`. */
GArray *bt_budgets_parse(const char *const *texts, GError **error);
/* Adds to the check's `overruns`. Failed steps count too: they still took that long. */
bool bt_budget_apply(BtBudget *budget, BtStore *store, BtCheck *check, GError **error);
