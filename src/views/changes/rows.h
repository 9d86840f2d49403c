/* Runs the analysis on a line, and gives each finding its commits, its link and its words. */
#pragma once

#include "views/changes/finding_row.h"
#include "views/line.h"

/* As bt_find_changes, but nothing is kept. */
GPtrArray *bt_search_line(BtStore *store, const BtJob *job, const BtLine *line, const char *metric,
                          bool of_steps, GError **error);
