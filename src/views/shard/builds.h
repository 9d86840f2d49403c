/* Chooses the builds whose tests are split: a job's, and those of the jobs that are its shards. */
#pragma once

#include "store/builds.h"

/* For each recent commit, newest first, a GPtrArray of its BtBuild that have tests.
 * The filter's branch adds to the default one, and a build that it picks out is the newest. */
GPtrArray *bt_recent_test_builds(BtStore *store, BtBuildFilter filter, GError **error);
