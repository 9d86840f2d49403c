/* Writes a staged part's steps, diagnostics and files into a build. */
#pragma once

#include "store/builds.h"
#include "store/db.h"
#include "store/stage.h"

/* Adds them to the counts in `build`, which the caller saves. The job must be locked.
 * `subproject` is the one that the whole part belongs to, or NULL. */
void bt_step_rows_write(BtDb *db, BtBuild *build, BtStage *stage, const char *subproject);
