/* One metric of one step, in every build of a job. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t build_id;
    double value;
} BtSample;

/* At most one BtSample a build, and only values that count: none of a failed step, nor the total,
 * sections or headers of a failed build. A section that repeats has the time in which any of its
 * runs went on; of a test that repeats, the last pass is taken. `key` is not used for
 * BT_STEP_BUILD. */
GArray *bt_store_find_samples(BtStore *store, int64_t job_id, BtStepKind kind, const char *key,
                              const char *metric, GError **error);

/* A BtSample with no value for each build in which the step failed. A step that cannot fail by
 * itself fails with its build. */
GArray *bt_store_find_failures(BtStore *store, int64_t job_id, BtStepKind kind, const char *key,
                               GError **error);

/* Whether the job ever had this step. */
bool bt_store_has_step(BtStore *store, int64_t job_id, BtStepKind kind, const char *key,
                       bool *found, GError **error);
