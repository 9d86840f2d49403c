/* A build's commands with what each waits for, to be replayed with any number of job slots. Times
 * are in milliseconds. build.h makes one. */
#pragma once

#include "base/each.h"
#include "model/step.h"

typedef enum {
    BT_TASK_COMPILE,
    BT_TASK_LINK,
    BT_TASK_OTHER,
    BT_TASK_PHASE, /* it configures, generates or installs, so nothing runs beside it */
    BT_TASK_GROUP, /* no command: it stands for what it waits for, and takes no job slot */
} BtTaskKind;

typedef struct {
    const char *key;
    BtTaskKind kind;
    int64_t start, wall, cpu, memory; /* as recorded; each may be unknown */
    bool keeps_core_busy;             /* it may be taken to, if `cpu` is not known */
    bool is_listed;                   /* a graph says what it waits for */
    bool names_inputs;                /* its command line does, at least in part */
    guint pool;                       /* an index into `pools`, or 0 */
    guint first_wait;                 /* an index into `waits`, or 0 */

    /* Set by bt_schedule_finish. */
    double length;   /* with a core to itself */
    double overhead; /* for which the build tool held its job slot before it started */
    guint rank;      /* of the commands that are ready, the lowest starts first */
} BtTask;

typedef struct {
    guint input, next; /* a task, and the next BtWait of the same list or 0 */
} BtWait;

typedef struct {
    GArray *tasks; /* BtTask: the commands in the order in which they were added, then groups */
    guint commands;
    GArray *waits, *pools; /* BtWait; and guint, how many of a pool may run at once */
    /* The caller may set these before it is finished. Each is unknown if it cannot be
     * determined. */
    int64_t slots, cores, memory;
    bool knows_usable_cores; /* else the build may have been limited to fewer */
    int64_t elapsed;         /* the build's own total, which tells whether its long pauses count */

    /* Set by bt_schedule_finish. */
    bool is_measured;   /* the dependencies are the build tool's own, and no estimate */
    bool knows_memory;  /* of nearly all compiles and links */
    guint usable_slots; /* `slots`, or `cores` if the commands had to wait for those; or 0 */
    /* The share of their lengths for which compiles and links did not run, if that is large: other
     * programs or the disk held them up, and a replay keeps that. Else 0. */
    double waiting;
    guint *order;      /* every task after those that it waits for */
    guint *first_user; /* of each task and of one more, an index into `users` */
    guint *users;      /* the tasks that wait for it */

    /* Only for the files of this folder. */
    GStringChunk *texts;
    GHashTable *makers;   /* a file to the last task that writes it, from 1 */
    GPtrArray *links;     /* see names.c */
    GPtrArray *enclosing; /* the keys of the commands that ran others */
    bool has_inner_build; /* no graph ties its commands to those of the outer build */
} BtSchedule;

BtSchedule *bt_schedule_new(void);
void bt_schedule_free(BtSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtSchedule, bt_schedule_free)

/* Adding a group moves the tasks. */
guint bt_schedule_add_group(BtSchedule *schedule);
void bt_schedule_add_wait(BtSchedule *schedule, guint task, guint input);
/* Sets `order`, and drops each wait that closes a cycle. */
void bt_schedule_sort(BtSchedule *schedule);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared */
#define BT_EACH_WAIT(it, schedule, task)                                                           \
    for (const BtWait *it = &g_array_index((schedule)->waits, BtWait, (task)->first_wait);         \
         it != (const BtWait *)(void *)(schedule)->waits->data;                                    \
         it = &g_array_index((schedule)->waits, BtWait, it->next))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline BtTask *bt_task(const BtSchedule *schedule, guint index)
{
    return &g_array_index(schedule->tasks, BtTask, index);
}

/* A static library, which no linker makes, and which the launcher does not see. */
static inline bool bt_task_is_archive(const BtTask *task)
{
    return g_str_has_suffix(task->key, ".a");
}

static inline bool bt_task_has_span(const BtTask *task)
{
    return bt_known(task->start) && task->wall >= 0;
}
