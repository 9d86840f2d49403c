#include "analysis/schedule/replay.h"
#include "base/each.h"
#include "base/text.h"
#include "views/build_schedule.h"
#include "views/choice.h"
#include "views/table.h"

enum { MOST_ROWS = 100, MOST_JOBS = 1000000, MOST_DEFAULT_JOBS = 256 };
#define LEAST_GAIN 0.01

static const BtParamSpec params[] = {
    {"jobs", "N", "With this many jobs and cores (default: 1, 2, 4, ... and the build's own)", NULL,
     true},
    {NULL},
};

static const BtColumn columns[] = {
    {"jobs", BT_COLUMN_NUMBER, BT_BRIEF},    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"peak_rss", BT_COLUMN_BYTES, BT_BRIEF}, {"basis", BT_COLUMN_TEXT, BT_BRIEF},
    {"note", BT_COLUMN_TEXT, BT_BRIEF},      {NULL},
};

static bool read_jobs(const BtParams *given, GArray *jobs, GError **error)
{
    for (const char *const *text = bt_params_get_all(given, "jobs"); *text; text++) {
        int64_t count;

        if (!bt_parse_int(*text, &count) || count < 1 || count > MOST_JOBS)
            return bt_fail(error, BT_ERROR_USAGE,
                           "jobs: '%.40s' is not a whole number from 1 to %d", *text, MOST_JOBS);
        if (g_array_append_vals(jobs, &(guint){(guint)count}, 1)->len > MOST_ROWS)
            return bt_fail(error, BT_ERROR_USAGE, "jobs: give it at most %d times", MOST_ROWS);
    }
    return true;
}

/* Doubles them until more would gain nothing. */
static void choose_jobs(const BtSchedule *schedule, GArray *jobs)
{
    double least = bt_replay(schedule, (BtReplay){G_MAXUINT}).seconds;
    guint own = (guint)MAX(schedule->slots, 0);

    for (guint count = 1; count <= MOST_DEFAULT_JOBS; count *= 2) {
        if (own > count / 2 && own < count)
            g_array_append_val(jobs, own);
        g_array_append_val(jobs, count);
        if (count > 1 && bt_replay(schedule, (BtReplay){count}).seconds <= least * (1 + LEAST_GAIN))
            break;
    }
    if (own > g_array_index(jobs, guint, jobs->len - 1))
        g_array_append_val(jobs, own);
}

static char *describe(const BtBuild *build, const BtSchedule *schedule, guint jobs,
                      BtReplayed replayed)
{
    const char *notes[6] = {NULL}, **next = notes;

    if (jobs == schedule->slots)
        *next++ = schedule->usable_slots < jobs ? "the build's own jobs, but it had fewer cores"
                                                : "the build's own jobs";
    if (bt_known(schedule->memory) && replayed.peak_memory > schedule->memory)
        *next++ = "more memory than the machine has";
    if (schedule->waiting > 0)
        *next++ = "includes long waits for other programs or the disk";
    if (build->failed)
        *next++ = "only what ran before the build failed";
    if (build->lost_records)
        *next++ = "some commands were not recorded";
    return g_strjoinv("; ", (char **)notes);
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(guint));
    g_autoptr(BtBuild) build =
        read_jobs(call->params, jobs, error) ? bt_choose_build(call, error) : NULL;

    if (build && build->pruned)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "this build was pruned: its commands are gone");
    g_autoptr(BtSchedule) schedule =
        build ? bt_build_schedule_load(call->store, build, error) : NULL;
    if (!schedule)
        return false;

    bool has_times = false;
    BT_EACH (const BtTask, task, schedule->tasks)
        has_times |= bt_known(task->wall) || bt_known(task->cpu);
    if (!has_times) {
        bt_table_set_hint(call->table,
                          "this build has no timed commands to replay; import its build folder");
        return true;
    }
    if (jobs->len == 0)
        choose_jobs(schedule, jobs);
    BT_EACH (const guint, count, jobs) {
        BtReplayed replayed = bt_replay(schedule, (BtReplay){*count});
        g_autofree char *note = describe(build, schedule, *count, replayed);

        if (!bt_table_add(call->table,
                          BT_VALUES(bt_int(*count), bt_real(replayed.seconds),
                                    bt_int(replayed.peak_memory),
                                    bt_text(schedule->is_measured ? "measured" : "estimated"),
                                    bt_text(bt_nonempty(note)))))
            break;
    }
    return true;
}

const BtView bt_view_simulate = {
    .name = "simulate",
    .summary = "Replay a build with other numbers of jobs and cores",
    .examples = "buildtrend simulate --name gcc_13\n"
                "buildtrend simulate --jobs 4 --jobs 16",
    .params = params,
    .columns = columns,
    .run = run,
};
