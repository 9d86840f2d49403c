/* Breaks a shift down into its parts, and says what happened. */
#pragma once

#include "views/changes/findings.h"
#include "views/changes/search.h"

/* Fills in the key, cause, levels, flags, file, target, parts and explanation. The commits must be
 * set already. */
void bt_explain(const BtJobHistory *history, BtFlags *flags, const BtShift *shift,
                BtFindingRow *finding);
