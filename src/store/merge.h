/* The rules by which a part finds its build and changes it. */
#pragma once

#include "model/part.h"
#include "store/stage.h"
#include "store/store.h"

/* Both need a write transaction, and leave failures on its connection. */
BtReceipt bt_merge_part(BtStore *store, const BtPart *part, BtStage *stage);
void bt_merge_revision(BtStore *store, const char *project, const BtRevision *revision);
