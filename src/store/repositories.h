/* Which of the repositories that builds name is the project's. Builds of forks name their own. */
#pragma once

#include "model/part.h"
#include "store/builds.h"
#include "store/db.h"

/* Notes the part's repository, if it has one, and chooses the project's again. */
void bt_repository_report(BtDb *db, int64_t project_id, const BtBuild *build, const BtPart *part);
