/* The rules by which a part finds its build. */
#pragma once

#include "model/part.h"
#include "store/stage.h"
#include "store/store.h"

/* Needs a write transaction, and leaves failures on its connection. */
BtReceipt bt_merge_part(BtStore *store, const BtPart *part, BtStage *stage);
