/* Loads a build's commands, dependencies and machine as a BtSchedule. */
#pragma once

#include "analysis/schedule/schedule.h"
#include "store/builds.h"

/* Its commands are in the order of the items of the build's BtWork. */
BtSchedule *bt_build_schedule_load(BtStore *store, const BtBuild *build, GError **error);
