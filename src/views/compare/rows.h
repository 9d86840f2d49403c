/* The table of `compare`: each step's values in two builds, with what the analysis says of it. */
#pragma once

#include "analysis/changes.h"
#include "views/view.h"

extern const BtColumn bt_comparison_columns[];

/* The builds are the history's last two columns. Returns how many rows there are, of any step. */
guint bt_write_comparison(const BtViewCall *call, const BtDifference *difference,
                          const char *metric, const BtBuild *base, const BtBuild *build);

/* NULL unless one of them was pruned. */
char *bt_note_pruned(const BtBuild *base, const BtBuild *build);
