/* The recent times of a job's tests, also where its builds each ran only some of them. */
#pragma once

#include "analysis/schedule/shards.h"
#include "store/builds.h"

/* BtShardTest, whose names go into `texts`. Empty if no build that matches has tests. */
GArray *bt_recent_test_times(BtStore *store, BtBuildFilter filter, GStringChunk *texts,
                             GError **error);
