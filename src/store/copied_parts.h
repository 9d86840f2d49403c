/* Parts that were copied from another dashboard: see BT_COPY_PREFIX in model/part.h. */
#pragma once

#include "store/builds.h"
#include "store/db.h"

bool bt_part_is_copy(const BtPart *part);

/* The build of the run that a copy is of, or for any other part, the build with copies that were
 * taken after that part had run. BT_UNKNOWN if there is none. */
int64_t bt_copied_parts_find_build(BtDb *db, int64_t job_id, const char *stamp, const BtPart *part);
/* Whether the build has this copy, or the original of its stage. */
bool bt_copied_parts_has(BtDb *db, int64_t build_id, const BtPart *copy);
/* Deletes the copies that `part` replaces, with their steps. */
void bt_copied_parts_replace(BtStore *store, BtBuild *build, const BtPart *part);
/* Answers a BT_MERGE_PROBE. */
BtReceipt bt_copied_parts_probe(BtStore *store, const BtPart *copy);
