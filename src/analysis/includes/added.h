/* The #include lines that a build has and an earlier one had not, and what each costs. */
#pragma once

#include "analysis/includes/costs.h"

typedef struct {
    char *file, *name; /* the name as written */
    guint line;
    guint commands;     /* the compiles that read more because of it */
    double cpu_seconds; /* of what they read more; NAN if no compile shows it */
} BtAddedInclude;

/* The set of BtInclude of `after` that are new, in the project's files that both builds read. */
GHashTable *bt_find_new_lines(const BtEvidence *before, const BtEvidence *after);

/* BtAddedInclude, costliest first: those of `new_lines` that make a compile read files that it did
 * not read `before`. Each such file counts for only one line, so these costs add up. */
GArray *bt_cost_new_lines(GHashTable *new_lines, const BtWork *before, BtHeaderCosts *after);
