#include "analysis/schedule/build.h"

#include "analysis/schedule/names.h"
#include "analysis/schedule/recorded.h"
#include "base/text.h"

#define NEARLY_ALL 0.95 /* of the commands' time */
#define MIN_WAITING 0.25
/* So that the sum over a million commands cannot overflow. */
#define MAX_MEMORY (INT64_C(1) << 40)

static BtTaskKind kind_of(const char *kind)
{
    if (bt_equal(kind, "configure") || bt_equal(kind, "generate") || bt_equal(kind, "install"))
        return BT_TASK_PHASE;
    return bt_equal(kind, "compile") ? BT_TASK_COMPILE
           : bt_equal(kind, "link")  ? BT_TASK_LINK
                                     : BT_TASK_OTHER;
}

void bt_schedule_add_command(BtSchedule *schedule, const BtCommand *command)
{
    BtTask task = {.key = g_string_chunk_insert(schedule->texts, command->key),
                   .kind = kind_of(command->kind),
                   .start = command->start_ms,
                   .wall = command->duration_ms,
                   .cpu = command->cpu_ms,
                   .memory = MIN(command->peak_rss, MAX_MEMORY)};

    if (bt_command_encloses(command->kind)) {
        g_ptr_array_add(schedule->enclosing, (char *)task.key);
        return;
    }
    task.keeps_core_busy = task.kind == BT_TASK_COMPILE && command->language;
    schedule->commands = g_array_append_val(schedule->tasks, task)->len;
    bt_schedule_note_names(schedule, command);
}

static void list_users(BtSchedule *schedule)
{
    guint count = schedule->tasks->len;
    guint *first = schedule->first_user = g_new0(guint, count + 1);

    schedule->users = g_new(guint, schedule->waits->len);
    BT_EACH (const BtTask, task, schedule->tasks) {
        BT_EACH_WAIT (wait, schedule, task)
            first[wait->input]++;
    }
    for (guint i = 1; i <= count; i++)
        first[i] += first[i - 1];
    for (guint i = 0; i < count; i++) {
        BT_EACH_WAIT (wait, schedule, bt_task(schedule, i))
            schedule->users[--first[wait->input]] = i;
    }
}

static void judge_what_is_known(BtSchedule *schedule)
{
    double all = 0, listed = 0, built = 0, with_memory = 0;

    BT_EACH (const BtTask, task, schedule->tasks) {
        double wall = (double)MAX(task->wall, 1);

        if (task->kind >= BT_TASK_PHASE)
            continue;
        all += wall;
        listed += task->is_listed ? wall : 0;
        built += (task->kind != BT_TASK_OTHER && !bt_task_is_archive(task)) || task->memory > 0
                     ? wall
                     : 0;
        with_memory += task->memory > 0 ? wall : 0;
    }
    schedule->is_measured = !schedule->has_inner_build && listed > NEARLY_ALL * all;
    schedule->knows_memory = with_memory > NEARLY_ALL * built;
}

static double find_waiting(const BtSchedule *schedule)
{
    double all = 0, waited = 0;

    BT_EACH (const BtTask, task, schedule->tasks) {
        all += task->length;
        if (task->kind <= BT_TASK_LINK && bt_known(task->cpu))
            waited += fmax(task->length - (double)task->cpu, 0);
    }
    return waited > MIN_WAITING * all ? waited / all : 0;
}

void bt_schedule_finish(BtSchedule *schedule)
{
    judge_what_is_known(schedule);
    bt_schedule_follow_links(schedule);
    bt_schedule_sort(schedule);
    bt_schedule_learn_from_times(schedule);
    bt_schedule_sort(schedule);
    list_users(schedule);
    schedule->waiting = find_waiting(schedule);
}
