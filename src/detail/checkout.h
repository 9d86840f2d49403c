/* The decisions that a history takes from the project's checkout, in the current folder. */
#pragma once

#include "history/history.h"

/* A history with only decisions, which people commit. */
#define BT_DECISIONS_FILE ".buildtrend-decisions.jsonl"

/* Merges that file, and the trailers of the commits that lead to the history's builds. A history
 * knows few commits but those that were built, so an acceptance is repeated with the first
 * descendant of its commit that each job built. What cannot be read is only a warning. */
void bt_history_add_checkout(BtHistory *history);
