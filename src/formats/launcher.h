/* The records of buildtrend-launch, and the list of targets that cmake/BuildTrend.cmake writes.
 * One input may hold several of them, one after another. */
#pragma once

#include "formats/format.h"

/* When the launcher last marked a record as lost, among the `files` of `folder` or beside it; or
 * BT_UNKNOWN. */
int64_t bt_launcher_last_loss_ms(const char *folder, const GPtrArray *files);

extern const BtFormat bt_format_launcher;
