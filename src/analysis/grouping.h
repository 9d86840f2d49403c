/* Groups the changes of many series into events. Noise puts some of them a commit or two from where
 * they began, and each would then blame a commit of its own. */
#pragma once

#include "analysis/event.h"

/* `events` has a BtEvent or NULL for each column; those that are there hold what was measured. Adds
 * each BtStepChange to one of them, or to a gradual change, which is appended. */
void bt_group_changes(const GArray *changes, GPtrArray *events);
