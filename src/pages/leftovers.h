/* What earlier runs left in a site's folder. */
#pragma once

#include "base/error.h"

/* Removes the charts whose slugs are not in the set `drawn`, and the temporary files of a run that
 * was killed. A chart is known by both its name and its content; no other file is touched. */
bool bt_remove_leftovers(const char *folder, GHashTable *drawn, GError **error);
