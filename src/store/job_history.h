/* Loads what the analysis works on. */
#pragma once

#include "model/job_history.h"
#include "store/column_source.h"

/* `sources` holds BtColumnSource, oldest first. */
BtJobHistory *bt_store_load_history(const GArray *sources, const char *metric, GError **error);
