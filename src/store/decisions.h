/* People's decisions. They are written through the store's sink. */
#pragma once

#include "model/decision.h"
#include "store/store.h"

/* The BtDecision that count, also those that undo, oldest first. `project` may be NULL, for all. */
GPtrArray *bt_store_find_decisions(BtStore *store, const char *project, GError **error);
/* As bt_job_rules_new. A failure is left on the connection. */
GPtrArray *bt_store_job_rules(BtStore *store, const char *project);
/* Renames and merges the jobs of `to` as has been decided in `from`. */
bool bt_store_follow_renames(BtStore *from, BtStore *to, GError **error);
/* Stores it as the latest, whatever its own time, with its credentials masked. One about jobs must
 * pass model/job_decision.h. */
bool bt_store_decide(BtStore *store, const BtDecision *decision, GError **error);
