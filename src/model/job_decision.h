/* Whether a person's new decision about jobs makes sense. One from a copy is never refused. */
#pragma once

#include "model/job_rules.h"

/* `jobs` holds the BtJobName of each job as it is now. *is_new is false if the rules say so
 * already. */
bool bt_job_decision_check(const BtDecision *decision, const GPtrArray *rules, const GArray *jobs,
                           bool *is_new, GError **error);
