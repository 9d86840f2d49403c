/* Gives staged steps and command templates their ids in the job, and stores those that are new. */
#pragma once

#include "store/builds.h"
#include "store/stage.h"

/* The job must be locked. Commands whose keys repeat get "#2", "#3", ... in order of start. */
void bt_catalogue_resolve(BtDb *db, const BtBuild *build, BtStage *stage);
/* Gives each BtCommandEvidence its `step`. A step that is new is stored with no source, which tells
 * the first command with that key to complete it. */
void bt_catalogue_resolve_evidence(BtDb *db, int64_t job_id, GArray *commands);
