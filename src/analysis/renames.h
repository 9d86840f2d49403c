/* Finds the steps that continue under another key: a moved file, a renamed section. */
#pragma once

#include "model/job_history.h"

/* Moves the values of each old row into its new one. */
void bt_join_renamed_steps(BtJobHistory *history);
