/* Adds a part and its steps to the build that has been chosen for it. */
#pragma once

#include "model/part.h"
#include "store/build.h"
#include "store/stage.h"
#include "store/store.h"

/* Inserts `build` if its id is 0. Needs a write transaction, and leaves failures on its connection.
 */
void bt_part_write(BtStore *store, BtBuild *build, const BtPart *part, BtStage *stage);

static inline BtValue bt_part_digest_column(const BtPart *part)
{
    return bt_blob(&part->digest, sizeof part->digest);
}
