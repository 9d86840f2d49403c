#include "analysis/schedule/schedule.h"

#include "base/digest.h"

BtSchedule *bt_schedule_new(void)
{
    BtSchedule *schedule = g_new(BtSchedule, 1);

    *schedule = (BtSchedule){
        .tasks = g_array_new(false, false, sizeof(BtTask)),
        .waits = g_array_set_size(g_array_new(false, true, sizeof(BtWait)), 1),
        .pools = g_array_set_size(g_array_new(false, true, sizeof(guint)), 1),
        .slots = BT_UNKNOWN,
        .cores = BT_UNKNOWN,
        .memory = BT_UNKNOWN,
        .elapsed = BT_UNKNOWN,
        .texts = g_string_chunk_new(1 << 16),
        .makers = g_hash_table_new(bt_text_hash, g_str_equal),
        .links = g_ptr_array_new_with_free_func(g_free),
        .enclosing = g_ptr_array_new(),
    };
    return schedule;
}

void bt_schedule_free(BtSchedule *schedule)
{
    g_array_unref(schedule->tasks);
    g_array_unref(schedule->waits);
    g_array_unref(schedule->pools);
    g_free(schedule->order);
    g_free(schedule->first_user);
    g_free(schedule->users);
    g_string_chunk_free(schedule->texts);
    g_hash_table_unref(schedule->makers);
    g_ptr_array_unref(schedule->links);
    g_ptr_array_unref(schedule->enclosing);
    g_free(schedule);
}

guint bt_schedule_add_group(BtSchedule *schedule)
{
    BtTask group = {NULL, BT_TASK_GROUP, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN};

    return g_array_append_val(schedule->tasks, group)->len - 1;
}

void bt_schedule_add_wait(BtSchedule *schedule, guint task, guint input)
{
    BtWait wait = {input, bt_task(schedule, task)->first_wait};

    bt_task(schedule, task)->first_wait = g_array_append_val(schedule->waits, wait)->len - 1;
}

/* Without recursion, since chains can be long. */
void bt_schedule_sort(BtSchedule *schedule)
{
    enum { UNSEEN, OPEN, DONE };
    guint count = schedule->tasks->len, sorted = 0, depth = 0;
    g_autofree guint8 *states = g_new0(guint8, count);
    g_autofree guint *path = g_new(guint, count);
    g_autofree guint **next = g_new(guint *, count); /* what points to its next wait to follow */

    schedule->order = g_renew(guint, schedule->order, count);
    for (guint i = 0; i < count; i++)
        next[i] = &bt_task(schedule, i)->first_wait;
    for (guint root = 0; root < count; root++) {
        if (states[root] == UNSEEN)
            states[path[depth++] = root] = OPEN;
        while (depth > 0) {
            guint task = path[depth - 1];
            BtWait *wait = &g_array_index(schedule->waits, BtWait, *next[task]);

            if (!*next[task]) {
                states[task] = DONE;
                schedule->order[sorted++] = path[--depth];
            } else if (states[wait->input] == OPEN) {
                *next[task] = wait->next;
            } else {
                next[task] = &wait->next;
                if (states[wait->input] == UNSEEN)
                    states[path[depth++] = wait->input] = OPEN;
            }
        }
    }
}
