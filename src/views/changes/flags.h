/* How the options on a command line differ between two stretches of a history. */
#pragma once

#include "views/changes/difference.h"

/* Remembers the command lines that it has read. */
typedef struct BtFlags BtFlags;

BtFlags *bt_flags_new(const BtJobHistory *history);
void bt_flags_free(BtFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtFlags, bt_flags_free)
/* How a command's line changed, as "removed -O2; added -O3", or NULL. It is lent. */
const char *bt_flags_change(BtFlags *flags, guint command, const BtSides *sides);
