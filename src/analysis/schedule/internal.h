/* Shared by the files that make a schedule. */
#pragma once

#include "analysis/schedule/schedule.h"
#include "base/each.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared */
#define BT_EACH_WAIT(it, schedule, task)                                                           \
    for (const BtWait *it = &g_array_index((schedule)->waits, BtWait, (task)->first_wait);         \
         it != (const BtWait *)(void *)(schedule)->waits->data;                                    \
         it = &g_array_index((schedule)->waits, BtWait, it->next))
/* NOLINTEND(bugprone-macro-parentheses) */

/* schedule.c. Adding a group moves the tasks. */
guint bt_schedule_add_group(BtSchedule *schedule);
void bt_schedule_add_wait(BtSchedule *schedule, guint task, guint input);
/* Sets `order`, and drops each wait that closes a circle. */
void bt_schedule_sort(BtSchedule *schedule);

/* names.c */
void bt_schedule_note_names(BtSchedule *schedule, const BtCommand *command);
/* Has each link wait for the objects and libraries that its line names. */
void bt_schedule_follow_links(BtSchedule *schedule);

/* recorded.c: sets the job slots and each command's length, overhead and rank, and adds the waits
 * that only the recorded starts and ends show. `order` must be set. */
void bt_schedule_learn_from_times(BtSchedule *schedule);
