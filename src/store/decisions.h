/* People's decisions. They are written through the store's sink. */
#pragma once

#include "model/decision.h"
#include "store/store.h"

/* The BtDecision that count, also those that undo, oldest first. `project` may be NULL, for all. */
GPtrArray *bt_store_find_decisions(BtStore *store, const char *project, GError **error);
/* Stores it as the latest, whatever its own time, with its credentials masked. */
bool bt_store_decide(BtStore *store, const BtDecision *decision, GError **error);
