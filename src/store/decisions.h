/* The table of people's decisions. store/decide.h acts on them. */
#pragma once

#include "model/decision.h"
#include "store/store.h"

/* The BtDecision in effect, including those that undo another, oldest first. `project` may be NULL,
 * for all. */
GPtrArray *bt_store_find_decisions(BtStore *store, const char *project, GError **error);
/* As bt_job_rules_new. A failure is left on the connection. */
GPtrArray *bt_store_job_rules(BtStore *store, const char *project);

/* False if a later one on the same subject is there. Needs a write transaction. */
bool bt_decision_save(BtStore *store, int64_t project_id, const BtDecision *it);
