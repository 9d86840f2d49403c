/* Finding input in folders. */
#pragma once

#include <glib.h>

/* The paths of the plain files in `folder` and below it, in name order, a folder's own files before
 * its subfolders'. Links are followed, but no folder is entered twice. A folder that cannot be read
 * is listed itself, so that opening it tells why. Leaves out .git, set-aside history lines,
 * and what is plainly source code or the compiler's output. */
GPtrArray *bt_walk(const char *folder);

#define BT_DAMAGED_SUFFIX ".damaged"

/* Of a build that a callback could not store. It is of another commit than the folder is. */
#define BT_UNSENT_SUFFIX ".unsent"
