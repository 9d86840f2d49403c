/* Which header is behind a rise. A header's time has that of all it includes, so a heavy one raises
 * every header above it alike; who includes whom is not stored, and is told from that. */
#pragma once

#include "views/changes/difference.h"

/* Rows of the history's headers, or 0. */
typedef struct {
    guint heavy;    /* the innermost of those that grew most */
    guint includer; /* if `heavy` is all but new: the one that grew by just as much */
} BtHeaderBlame;

BtHeaderBlame bt_blame_header(const BtJobHistory *history, const BtSides *sides);
