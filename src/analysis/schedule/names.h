/* The waits that file names show: in a build tool's graph, and on link lines. */
#pragma once

#include "analysis/schedule/schedule.h"

/* `text` is as model/graph.h describes it, and is overwritten. If it `is_whole`, a command
 * with no line waits for nothing. */
void bt_schedule_add_graph(BtSchedule *schedule, char *text, bool is_whole);

void bt_schedule_note_names(BtSchedule *schedule, const BtCommand *command);
/* Has each link wait for the objects and libraries that its line names. */
void bt_schedule_follow_links(BtSchedule *schedule);
