/* Two legs of a matrix that start in the same second have the same stamp. */
#pragma once

#include "store/builds.h"

/* A stamp of its own for a timings record if `stored`, which has its stamp, is another leg.
 * Else NULL. */
char *bt_store_leg_stamp(const BtBuild *stored, const BtPart *part);
