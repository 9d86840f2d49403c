/* What a build is to be held against. */
#pragma once

#include "views/line.h"

/* How many of the line's points lead up to the build: those before it if it is on the line, else
 * those up to its fork point, else all. -1 on failure. `at_fork` tells whether it was one of the
 * first two. */
int bt_baseline_length(BtStore *store, const BtJob *job, const BtLine *line, const BtBuild *build,
                       bool *at_fork, GError **error);

/* A commit to its first parent, for all of the project's that have one. */
GHashTable *bt_first_parents(BtStore *store, const BtJob *job, GError **error);
