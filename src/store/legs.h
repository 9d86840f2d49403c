/* Two legs of a matrix that start in the same second have the same stamp. */
#pragma once

#include "store/internal.h"

/* A stamp of its own for a timings record whose stamp another leg has taken, else NULL. */
char *bt_store_leg_stamp(BtStore *store, const BtPart *part);
