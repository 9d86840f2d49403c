/* Stores what inputs report about commits and their repository. Both need a write transaction, and
 * leave failures on its connection. */
#pragma once

#include "model/part.h"
#include "store/build.h"
#include "store/db.h"
#include "store/store.h"

void bt_merge_revision(BtStore *store, const char *project, const BtRevision *revision);
/* What a part says of its build's commit, and of the project's repository. */
void bt_merge_reports(BtDb *db, int64_t project_id, const BtBuild *build, const BtPart *part);
