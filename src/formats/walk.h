/* Finding input in folders, and going on past the files that are bad. */
#pragma once

#include "base/error.h"

/* The paths of the plain files in `folder` and below it, in name order, a folder's own files before
 * its subfolders'. Links are followed, but no folder is entered twice. A folder that cannot be read
 * is listed itself, so that opening it tells why. Leaves out .git, set-aside history lines,
 * and what is plainly source code or the compiler's output. */
GPtrArray *bt_walk(const char *folder);

#define BT_DAMAGED_SUFFIX ".damaged"

/* Starts zeroed. A lone failure becomes the caller's error; several are each reported. */
typedef struct {
    GError *first;
    size_t count;
} BtFailures;

/* Takes `failure`, which may be NULL. */
void bt_failures_add(BtFailures *failures, GError *failure);
/* True if there were none. */
bool bt_failures_end(BtFailures *failures, GError **error);
