/* The sentences of the advice about headers. Names are in backticks, as in report/finding.h. */
#pragma once

#include "analysis/includes/precompile.h"
#include "analysis/includes/removals.h"

char *bt_describe_removal(const BtHeaderCosts *costs, const BtRemoval *removal);
/* `headers` are as target_precompile_headers takes them. */
char *bt_describe_precompile(const BtHeaderCosts *costs, const BtPrecompile *precompile,
                             const GPtrArray *headers);
/* `line` is the index of the line that brings the header to most compiles, or BT_NO_LINE. */
char *bt_describe_rebuild(const BtHeaderCosts *costs, guint file, guint line, guint touches,
                          guint commits);
