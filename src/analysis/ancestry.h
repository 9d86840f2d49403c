/* Which of a row of builds first had each commit. */
#pragma once

#include <glib.h>

/* Gives `value`, which is not NULL, in `first` to `commit` and to those of its ancestors that are
 * not there yet. `parents` maps a commit to its parents, separated by blanks. `first` frees its
 * keys. */
void bt_label_ancestors(GHashTable *first, GHashTable *parents, const char *commit, void *value);
