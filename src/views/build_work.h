/* Loads a build's commands and evidence as a BtWork. */
#pragma once

#include "model/work.h"
#include "views/build_evidence.h"

typedef struct {
    BtWork work;
    BtBuildEvidence evidence;
    GArray *items;
    GStringChunk *texts;
} BtBuildWork;

void bt_build_work_clear(BtBuildWork *loaded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtBuildWork, bt_build_work_clear)

/* `loaded` starts zeroed. */
bool bt_build_work_load(BtBuildWork *loaded, BtStore *store, const BtBuild *build, GError **error);
