/* A copy of the evidence that a reader lent, held until its part ends. */
#pragma once

#include "model/evidence.h"

/* Its texts go into `texts`. A command's out-of-range index becomes 0. */
BtEvidence *bt_evidence_stage(const BtEvidence *evidence, GStringChunk *texts);
void bt_evidence_stage_free(BtEvidence *evidence);
