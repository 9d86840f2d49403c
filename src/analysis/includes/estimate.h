/* What reading each file costs a compile, estimated from the build's own compiles.
 *
 * A compile takes at least its start-up, a time for each byte of its headers, and another for each
 * byte of its source. What it takes beyond that is its own work, so the two rates are fitted to the
 * quickest compiles of each language. Where all readers of a header take the same large amount
 * more, that is the header's too. */
#pragma once

#include "analysis/includes/unit.h"

typedef struct {
    double *seconds; /* for each item: as given, or else estimated; NAN if neither can be done */
    double *rates;   /* for each item: seconds for a byte of a header; NAN if not known */
    double *extra;   /* for each file: seconds beyond those of its bytes */
} BtEstimate;

/* `seconds` has each item's time without a compiler cache, or NAN. */
BtEstimate bt_estimate_headers(const BtWork *work, BtUnit *unit, const double *seconds);
void bt_estimate_clear(BtEstimate *estimate);

/* "C", "C++", "Fortran" or another, from the source's name if the command does not say. */
const char *bt_language_of(const BtWorkItem *item);
/* Whether it did not really compile: it is a cache hit, or quicker than any compiler. */
bool bt_was_cached(const BtWorkItem *item);
