/* Adds a part's steps to a build. Those that the build has already are merged by formats/join.h,
 * and its rows are written again, so the order in which parts arrive makes no difference. */
#pragma once

#include "store/builds.h"
#include "store/stage.h"

/* As bt_step_rows_write. */
void bt_step_merge(BtStore *store, BtBuild *build, BtStage *stage, const char *subproject);
