/* How often the commits up to a build touched each file that its compiles read. */
#pragma once

#include "analysis/includes/graph.h"
#include "store/builds.h"

/* Adds to `touches`, which has a count for each file of the graph, and sets *commits to how many
 * commits are known. It follows first parents, and renames. */
bool bt_count_touches(BtStore *store, const BtBuild *build, const BtIncludeGraph *graph,
                      guint *touches, guint *commits, GError **error);
