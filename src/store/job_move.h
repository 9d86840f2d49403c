/* Moves builds from one job to another. Steps, command templates and evidence have ids within a
 * job, so the builds' rows are written again with the other job's. The builds keep their own
 * ids. */
#pragma once

#include "store/builds.h"

/* `builds` holds BtBuild, all of the job `from`. Needs BT_DB_EXCLUSIVE. */
void bt_job_move_builds(BtStore *store, const GPtrArray *builds, int64_t from, int64_t to);
