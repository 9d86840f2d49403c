/* What the recorded starts and ends add to a schedule. A build tool leaves no job slot idle while a
 * command is ready. So a command that started after an idle stretch was waiting for something, and
 * is taken to wait for all that had ended by then. */
#include "analysis/schedule/recorded.h"

#include "analysis/timeline.h"
#include "model/part.h"

enum {
    MOMENT_MS = 1000,
    MIN_IDLE_MS = 200, /* a shorter stretch may be the build tool's own work */
    MIN_SERIAL_IDLE_MS = 1000,
    OVERLAP_MS = 50, /* for which the tool may be starting one command while another ends */
};

typedef struct {
    int64_t time;
    guint task;
} Event;

typedef struct {
    BtSchedule *schedule;
    GArray *starts, *ends; /* Event, by time */
    GArray *slices;
    int64_t *ready;   /* of each task: when the last command that it is known to wait for ended */
    GArray *all_of;   /* guint: item N is a group of the first N + 1 commands to end */
    guint gate;       /* the newest group that adds a pause to one of those */
    guint gate_ended; /* how many commands that has */
    bool counts_long_pauses;
} Record;

static int by_time(const void *a, const void *b)
{
    const Event *left = a, *right = b;

    return left->time != right->time ? BT_COMPARE(left->time, right->time)
                                     : BT_COMPARE(left->task, right->task);
}

static int64_t time_at(const GArray *events, guint index)
{
    return g_array_index(events, Event, index).time;
}

static guint count_until(const GArray *events, int64_t time)
{
    guint low = 0, high = events->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (time_at(events, middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The most that ran at once for more than a moment: sources' clocks differ by milliseconds. */
static guint count_slots(const GArray *slices, guint commands, int64_t wall)
{
    g_autofree int64_t *time_with = g_new0(int64_t, commands + 1);
    int64_t held = 0;
    guint slots = commands;

    BT_EACH (const BtSlice, slice, slices)
        time_with[slice->running] += slice->end - slice->start;
    while (slots > 1 && (held += time_with[slots]) <= MIN(wall / 100, MOMENT_MS))
        slots--;
    return slots;
}

/* With more commands than cores, each got only its share of one. Takes out what it waited. */
static void subtract_contention(const Record *record)
{
    BtSchedule *schedule = record->schedule;
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(Event));
    g_autofree double *share = g_new0(double, record->slices->len + 1); /* up to each time */
    double before = 0, after = 0;

    BT_EACH (const BtSlice, slice, record->slices) {
        double factor = MAX(1, slice->running / (double)schedule->cores);

        g_array_append_vals(times, &(Event){slice->end}, 1);
        share[times->len] = share[times->len - 1] + (double)(slice->end - slice->start) / factor;
    }
    BT_EACH (const Event, start, record->starts) {
        BtTask *task = bt_task(schedule, start->task);
        double wall = task->length, cpu = (double)task->cpu;
        double got = share[count_until(times, task->start + task->wall)] -
                     share[count_until(times, task->start)];

        if (got > 0 && bt_known(task->cpu))
            task->length = MAX(wall - cpu * (wall / got - 1), MIN(cpu, wall));
        else if (got > 0 && task->keeps_core_busy)
            task->length = got;
        task->overhead *= wall > 0 ? task->length / wall : 1;
        before += wall;
        after += task->length;
    }
    if (after < 0.9 * before)
        schedule->usable_slots = (guint)MIN(schedule->slots, schedule->cores);
}

static void find_ready_times(Record *record)
{
    const BtSchedule *schedule = record->schedule;

    for (guint i = 0; i < schedule->tasks->len; i++) {
        guint index = schedule->order[i];
        int64_t ready = time_at(record->starts, 0);

        BT_EACH_WAIT (wait, schedule, bt_task(schedule, index)) {
            const BtTask *input = bt_task(schedule, wait->input);

            ready = MAX(ready, bt_task_has_span(input) ? input->start + input->wall
                                                       : record->ready[wait->input]);
        }
        record->ready[index] = ready;
    }
}

/* A group of the first `ended` commands to end. */
static guint all_of(Record *record, guint ended)
{
    GArray *groups = record->all_of;

    while (groups->len < ended) {
        guint group = bt_schedule_add_group(record->schedule);

        bt_schedule_add_wait(record->schedule, group,
                             g_array_index(record->ends, Event, groups->len).task);
        if (groups->len > 0)
            bt_schedule_add_wait(record->schedule, group,
                                 g_array_index(groups, guint, groups->len - 1));
        g_array_append_val(groups, group);
    }
    return g_array_index(groups, guint, ended - 1);
}

/* Has the task wait for all that had ended by `time`, and for the pause before the next start. */
static void wait_until(Record *record, guint task, int64_t time)
{
    guint ended = count_until(record->ends, time);

    if (ended == 0)
        return;

    int64_t end = time_at(record->ends, ended - 1);
    int64_t pause = time_at(record->starts, count_until(record->starts, end - 1)) - end;
    if (record->gate_ended != ended) {
        guint all = all_of(record, ended);

        record->gate = bt_schedule_add_group(record->schedule);
        record->gate_ended = ended;
        bt_schedule_add_wait(record->schedule, record->gate, all);
        if (pause <= BT_LONGEST_PAUSE_MS || record->counts_long_pauses)
            bt_task(record->schedule, record->gate)->length = (double)pause;
    }
    bt_schedule_add_wait(record->schedule, task, record->gate);
    record->ready[task] = MAX(record->ready[task], end + pause);
}

/* What had been seen by some time. */
typedef struct {
    guint next_slice;
    int64_t least;                 /* of the stretches that count */
    int64_t idle_since;            /* unknown if all the slots are in use */
    int64_t idle_from, idle_until; /* the last stretch that counts */
    int64_t empty_until;           /* the last time in one of those that nothing ran at all */
    int64_t phase_end;
} Past;

static void advance(const Record *record, Past *past, int64_t time)
{
    for (; past->next_slice < record->slices->len; past->next_slice++) {
        const BtSlice *slice = &g_array_index(record->slices, BtSlice, past->next_slice);

        if (slice->end > time)
            return;
        past->idle_since = slice->running < record->schedule->slots
                               ? bt_min_known(past->idle_since, slice->start)
                               : BT_UNKNOWN;
        if (!bt_known(past->idle_since) || slice->end - past->idle_since < past->least)
            continue;
        past->idle_from = past->idle_since;
        past->idle_until = slice->end;
        if (slice->running == 0)
            past->empty_until = slice->end;
    }
}

/* The time by which all that it waits for, beyond what is known, had ended; or unknown. */
static int64_t find_unknown_wait(const Record *record, const Past *past, guint index)
{
    const BtTask *task = bt_task(record->schedule, index);
    bool is_listed = task->is_listed && !record->schedule->has_inner_build;
    int64_t ready = record->ready[index], until = past->phase_end;

    if (!task->is_listed && task->kind != BT_TASK_COMPILE && !task->names_inputs)
        return task->start - (task->wall == 0);
    /* If its graph does not explain it, the build tool was started anew or ran something unseen. */
    if (is_listed && !task->pool && past->empty_until >= ready + past->least)
        until = MAX(until, past->empty_until);
    if (!is_listed && past->idle_until >= MAX(past->idle_from, ready) + past->least)
        until = MAX(until, past->idle_until);
    return until;
}

static void add_waits_and_overheads(Record *record)
{
    BtSchedule *schedule = record->schedule;
    Past past = {0,          schedule->slots > 1 ? MIN_IDLE_MS : MIN_SERIAL_IDLE_MS,
                 BT_UNKNOWN, BT_UNKNOWN,
                 BT_UNKNOWN, BT_UNKNOWN,
                 BT_UNKNOWN};

    for (guint i = 0; i < record->starts->len; i++) {
        guint index = g_array_index(record->starts, Event, i).task;
        int64_t start = time_at(record->starts, i);

        advance(record, &past, start);
        int64_t until = find_unknown_wait(record, &past, index);
        if (bt_known(until) && until <= start)
            wait_until(record, index, until);

        BtTask *task = bt_task(schedule, index);
        guint ended = count_until(record->ends, start);
        int64_t since = record->ready[index];
        if (i >= schedule->slots)
            since = MAX(since, time_at(record->ends, i - (guint)schedule->slots));
        if (ended > 0)
            since = MAX(since, time_at(record->ends, ended - 1) - OVERLAP_MS);
        task->overhead = (double)CLAMP(start - since, 0, MOMENT_MS);
        task->rank = i;
        if (task->kind == BT_TASK_PHASE)
            past.phase_end = start + task->wall;
    }
}

/* With no starts, a link that names nothing waits for every compile. */
static void order_untimed(BtSchedule *schedule, guint first_rank)
{
    guint compiles = bt_schedule_add_group(schedule);

    for (guint i = 0; i < schedule->commands; i++) {
        BtTask *task = bt_task(schedule, i);

        if (task->kind == BT_TASK_COMPILE)
            bt_schedule_add_wait(schedule, compiles, i);
        if (bt_task_has_span(task))
            continue;
        task->rank = first_rank++;
        if (task->kind == BT_TASK_LINK && !task->is_listed && !task->names_inputs)
            bt_schedule_add_wait(schedule, i, compiles);
    }
}

void bt_schedule_learn_from_times(BtSchedule *schedule)
{
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(Event));
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(Event));
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(BtSpan));

    for (guint i = 0; i < schedule->commands; i++) {
        BtTask *task = bt_task(schedule, i);

        task->length = (double)MAX(bt_known(task->wall) ? task->wall : task->cpu, 0);
        if (!bt_task_has_span(task))
            continue;
        g_array_append_vals(starts, &(Event){task->start, i}, 1);
        g_array_append_vals(ends, &(Event){task->start + task->wall, i}, 1);
        g_array_append_vals(spans, &(BtSpan){task->start, task->start + task->wall}, 1);
    }
    if (spans->len > 0) {
        g_autofree double *weights = g_new0(double, spans->len);
        g_autoptr(GArray) slices = bt_slice_timeline((void *)spans->data, spans->len, weights);
        g_autofree int64_t *ready = g_new0(int64_t, schedule->tasks->len);
        g_autoptr(GArray) groups = g_array_new(false, false, sizeof(guint));
        Record record = {schedule, starts, ends, slices, ready, groups};

        g_array_sort(starts, by_time);
        g_array_sort(ends, by_time);
        int64_t wall = time_at(ends, ends->len - 1) - time_at(starts, 0);
        int64_t seen = count_slots(slices, spans->len, wall);
        record.counts_long_pauses = schedule->elapsed >= wall - MOMENT_MS;
        schedule->slots = MAX(schedule->slots, seen);
        schedule->usable_slots = (guint)schedule->slots;
        find_ready_times(&record);
        add_waits_and_overheads(&record);
        if (schedule->cores > 0)
            subtract_contention(&record);
    }
    if (spans->len < schedule->commands)
        order_untimed(schedule, spans->len);
}
