/* Which stages one of CDash's builds and its children have, and when they ran. */
#pragma once

#include "cdash/builds.h"
#include "formats/json.h"

/* One stage of the build or of a child. */
typedef struct {
    const json_t *node;
    BtCdashStage stage;
    int64_t start_ms, end_ms;
} BtCdashStageRun;

/* BtCdashStageRun, at least one, of the build `top` that has these times. Keeps the first failure
 * in *fault. */
GArray *bt_cdash_stage_runs(const json_t *top, int64_t start_ms, int64_t end_ms, GError **fault);
