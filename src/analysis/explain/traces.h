/* Which header is behind a rise, from clang's traces alone. A header's time has that of all it
 * includes, so a heavy one raises every header above it alike. */
#pragma once

#include "analysis/explain/context.h"

typedef struct {
    guint heavy;    /* the row of the innermost of those that grew most, or 0 */
    guint includer; /* if that is new or nearly so: the one that grew by just as much, or 0 */
    double growth;
    bool is_new;
} BtHeavyHeader;

/* `factor` is what the machine did to their times. */
BtHeavyHeader bt_find_heavy_header(const BtExplaining *self, double factor);
