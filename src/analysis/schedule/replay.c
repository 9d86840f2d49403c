#include "analysis/schedule/replay.h"

typedef struct {
    double key;
    guint task;
} Entry;

/* A binary heap, least key first. GSequence takes several times as long. */
static void push(GArray *heap, Entry entry)
{
    guint at = heap->len;
    Entry *entries = (void *)g_array_set_size(heap, at + 1)->data;

    for (; at > 0 && entries[(at - 1) / 2].key > entry.key; at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

static Entry pop(GArray *heap)
{
    Entry *entries = (void *)heap->data, top = entries[0], last = entries[heap->len - 1];
    guint at = 0, count = heap->len - 1;

    for (guint child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && entries[child + 1].key < entries[child].key;
        if (entries[child].key >= last.key)
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    g_array_set_size(heap, count);
    return top;
}

static GArray *heap_new(void)
{
    return g_array_new(false, false, sizeof(Entry));
}

typedef struct {
    const BtSchedule *schedule;
    BtReplay replay;
    GArray *ready, *running; /* by rank, and by end */
    GPtrArray *pooled;       /* for each pool, those that wait for room in it, by rank */
    guint *in_pool, *inputs_left;
    guint busy, halves_left;
    double now, idle; /* the latter is the time so far with a free slot */
    int64_t memory, peak;
} Run;

static void make_ready(Run *run, guint index)
{
    const BtTask *task = bt_task(run->schedule, index);

    if (task->kind == BT_TASK_GROUP) {
        push(run->running, (Entry){run->now + task->length, index});
    } else if (task->pool &&
               run->in_pool[task->pool] == g_array_index(run->schedule->pools, guint, task->pool)) {
        push(run->pooled->pdata[task->pool], (Entry){task->rank, index});
    } else {
        run->in_pool[task->pool]++;
        push(run->ready, (Entry){task->rank, index});
    }
}

static void release(Run *run, guint index)
{
    make_ready(run, index);
    if (index + 1 == run->replay.halved)
        make_ready(run, index);
}

static void start(Run *run, guint index)
{
    const BtTask *task = bt_task(run->schedule, index);
    double saved = run->replay.saved ? run->replay.saved[index] * 1000 : 0;

    run->busy++;
    run->memory += MAX(task->memory, 0);
    run->peak = MAX(run->peak, run->memory);
    if (run->replay.beside_idle)
        run->replay.beside_idle[index] = run->idle;
    push(run->running, (Entry){run->now + task->overhead + fmax(task->length - saved, 0), index});
}

static void end(Run *run, guint index)
{
    const BtSchedule *schedule = run->schedule;
    const BtTask *task = bt_task(schedule, index);

    if (task->kind != BT_TASK_GROUP) {
        GArray *pooled = run->pooled->pdata[task->pool];

        run->busy--;
        run->memory -= MAX(task->memory, 0);
        run->in_pool[task->pool]--;
        if (pooled->len > 0)
            make_ready(run, pop(pooled).task);
        if (run->replay.beside_idle)
            run->replay.beside_idle[index] = (run->idle - run->replay.beside_idle[index]) / 1000;
    }
    if (index + 1 == run->replay.halved && --run->halves_left > 0)
        return;
    for (guint i = schedule->first_user[index]; i < schedule->first_user[index + 1]; i++) {
        if (--run->inputs_left[schedule->users[i]] == 0)
            release(run, schedule->users[i]);
    }
}

BtReplayed bt_replay(const BtSchedule *schedule, BtReplay replay)
{
    guint count = schedule->tasks->len;
    g_autoptr(GArray) ready = heap_new();
    g_autoptr(GArray) running = heap_new();
    g_autoptr(GPtrArray) pooled = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree guint *in_pool = g_new0(guint, schedule->pools->len);
    g_autofree guint *inputs_left = g_new0(guint, count + 1);
    Run run = {schedule, replay, ready, running, pooled, in_pool, inputs_left, .halves_left = 2};

    while (pooled->len < schedule->pools->len)
        g_ptr_array_add(pooled, heap_new());
    for (guint i = 0; i < schedule->first_user[count]; i++)
        inputs_left[schedule->users[i]]++;
    for (guint i = 0; i < count; i++) {
        if (inputs_left[i] == 0)
            release(&run, i);
    }
    while (running->len > 0 || ready->len > 0) {
        /* All that ends at one time does so before anything starts. */
        while (running->len > 0 && g_array_index(running, Entry, 0).key <= run.now)
            end(&run, pop(running).task);
        while (ready->len > 0 && run.busy < replay.slots)
            start(&run, pop(ready).task);
        double next = running->len > 0 ? g_array_index(running, Entry, 0).key : run.now;
        run.idle += run.busy < replay.slots ? next - run.now : 0;
        run.now = next;
    }
    return (BtReplayed){round(run.now) / 1000, schedule->knows_memory ? run.peak : BT_UNKNOWN};
}

GArray *bt_critical_path(const BtSchedule *schedule)
{
    guint count = schedule->tasks->len, last = 0, length = 0;
    /* Tasks are counted from 1 here, and 0 is none. */
    g_autofree int64_t *costs = g_new0(int64_t, count + 1); /* of the longest chain up to each */
    g_autofree guint *before = g_new0(guint, count + 1);

    for (guint i = 0; i < count; i++) {
        guint place = schedule->order[i] + 1;
        const BtTask *task = bt_task(schedule, place - 1);

        BT_EACH_WAIT (wait, schedule, task) {
            if (costs[wait->input + 1] >= MAX(costs[before[place]], 1))
                before[place] = wait->input + 1;
        }
        costs[place] = costs[before[place]] + MAX(task->wall, 0);
        last = costs[place] > costs[last] ? place : last;
    }
    for (guint place = last; place; place = before[place])
        length += place <= schedule->commands;

    GArray *path = g_array_set_size(g_array_new(false, false, sizeof(guint)), length);
    for (guint place = last; place; place = before[place]) {
        if (place <= schedule->commands)
            g_array_index(path, guint, --length) = place - 1;
    }
    return path;
}
