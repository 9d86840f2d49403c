/* A build's targets, with the totals of their commands. */
#pragma once

#include "store/builds.h"
#include "store/stage.h"

/* Adds the stage's targets to those that the build has, and counts the new ones. */
void bt_target_rows_write(BtDb *db, BtBuild *build, const BtStage *stage);
