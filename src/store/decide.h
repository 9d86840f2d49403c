/* Stores people's decisions, and renames, merges and retires jobs as they say. */
#pragma once

#include "model/decision.h"
#include "store/store.h"

/* Stores it as the latest, whatever its own time, with its credentials masked. One about jobs must
 * pass model/job_decision.h. */
bool bt_store_decide(BtStore *store, const BtDecision *decision, GError **error);
/* Renames and merges the jobs of `to` according to the decisions in `from`. */
bool bt_store_follow_renames(BtStore *from, BtStore *to, GError **error);

/* For the store's sink. Needs a write transaction, and leaves a failure on its connection. */
void bt_merge_decision(BtStore *store, const BtDecision *it);
