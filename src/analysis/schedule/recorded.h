/* What the recorded times add to a schedule. */
#pragma once

#include "analysis/schedule/schedule.h"

/* Sets the job slots and each command's length, overhead and rank, and adds the waits
 * that only the recorded starts and ends show. `order` must be set. */
void bt_schedule_learn_from_times(BtSchedule *schedule);
