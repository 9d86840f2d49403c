/* Puts the commits of one branch in order: by ancestry where parents are known, else by commit
 * time, else by when they were first seen. */
#pragma once

#include "model/part.h"

typedef struct {
    const BtRevision *revision;
    int skipped; /* commits known to lie between the previous one and this */
} BtOrdered;

/* `known` has every BtRevision that is known; `built` those of them to order. Returns BtOrdered,
 * oldest first, without the commits that were dropped by a force push. */
GArray *bt_order_commits(const GPtrArray *known, const GPtrArray *built);
