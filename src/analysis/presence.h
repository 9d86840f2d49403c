/* Finds the steps that were added or removed permanently. */
#pragma once

#include "analysis/comparable.h"
#include "analysis/step_change.h"

/* Appends a BtStepChange for each. With `last_only`, just for the last column. */
void bt_find_added_and_removed(const BtComparable *comparable, BtStepKind kind, bool last_only,
                               GArray *changes);
