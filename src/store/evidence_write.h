/* Adds evidence to a build. What the build already has stays, and what it lacks is filled in. */
#pragma once

#include "store/builds.h"

/* `evidence` is from bt_evidence_stage, and gets its commands' steps. The job must be locked. */
void bt_evidence_write(BtStore *store, const BtBuild *build, BtEvidence *evidence);
