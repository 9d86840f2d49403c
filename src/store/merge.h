/* The rules by which a part finds its build and changes it. */
#pragma once

#include "model/part.h"
#include "store/stage.h"

/* Both need a write transaction, and leave failures on `db`. */
BtReceipt bt_merge_part(BtDb *db, const BtPart *part, BtStage *stage);
void bt_merge_revision(BtDb *db, const char *project, const BtRevision *revision);
