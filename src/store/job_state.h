/* Whether a job still runs. Lists of jobs are in this order. */
#pragma once

#include "store/builds.h"

typedef enum { BT_JOB_ACTIVE, BT_JOB_STOPPED, BT_JOB_RETIRED, BT_JOB_STATES } BtJobState;

extern const char *const bt_job_state_names[];

/* The state of each of `jobs` (BtJob), for g_free. */
BtJobState *bt_store_job_states(BtStore *store, const GPtrArray *jobs, GError **error);
