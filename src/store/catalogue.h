/* Gives staged steps and forms their ids in the job, and stores those that are new. */
#pragma once

#include "store/builds.h"
#include "store/stage.h"

/* The job must be locked. Commands whose keys repeat get "#2", "#3", ... in order of start. */
void bt_catalogue_resolve(BtDb *db, const BtBuild *build, BtStage *stage);
