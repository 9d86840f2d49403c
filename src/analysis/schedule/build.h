/* Makes a schedule in three stages: the commands are added, then any graphs (see names.h), and then
 * it is finished. */
#pragma once

#include "analysis/schedule/schedule.h"

/* One that encloses others gets no task. */
void bt_schedule_add_command(BtSchedule *schedule, const BtCommand *command);
void bt_schedule_finish(BtSchedule *schedule);
