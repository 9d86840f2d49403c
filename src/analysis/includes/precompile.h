/* For each target, the headers that are worth precompiling. */
#pragma once

#include "analysis/includes/costs.h"

typedef struct {
    const char *target, *language;
    bool has_other_languages;
    GArray *lines; /* guint: a line that includes each header, in the order in which to list them */
    guint main_line;         /* the one that saves most */
    GArray *items;           /* guint: the target's compiles in that language */
    GArray *saved;           /* double: what each of those would save; 0 for a cache hit */
    double seconds;          /* their sum, less `build_seconds` */
    double uncached_seconds; /* the same, had there been no cache hits */
    double build_seconds;
} BtPrecompile;

/* BtPrecompile, for the targets that would save `least_seconds` and have no precompiled header.
 * `is_stable` tells for each of the project's own files whether it seldom changes. */
GArray *bt_find_precompiles(BtHeaderCosts *costs, const bool *is_stable, double least_seconds);
