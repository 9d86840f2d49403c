/* The rules by which a part finds its build and changes it. */
#pragma once

#include "model/decision.h"
#include "model/part.h"
#include "store/stage.h"
#include "store/store.h"

/* All need a write transaction, and leave failures on its connection. */
BtReceipt bt_merge_part(BtStore *store, const BtPart *part, BtStage *stage);
void bt_merge_revision(BtStore *store, const char *project, const BtRevision *revision);
void bt_merge_decision(BtStore *store, const BtDecision *it);
/* The project's id. It is made if it is new and the scope allows. */
int64_t bt_merge_project(BtStore *store, const char *name);
