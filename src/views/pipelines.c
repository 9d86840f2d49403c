#include "base/each.h"
#include "base/link.h"
#include "base/text.h"
#include "model/elapsed.h"
#include "views/job_runs.h"
#include "views/table.h"

static const BtColumn columns[] = {
    {"project", BT_COLUMN_TEXT},
    {"pipeline_id", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"start", BT_COLUMN_TIME, BT_BRIEF},
    {"commit", BT_COLUMN_COMMIT, BT_BRIEF},
    {"subject", BT_COLUMN_TEXT},
    {"branch", BT_COLUMN_TEXT},
    {"status", BT_COLUMN_TEXT, BT_BRIEF},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"running_seconds", BT_COLUMN_SECONDS},
    {"queue_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"runner_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"last_site", BT_COLUMN_TEXT},
    {"last_name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"last_queue_seconds", BT_COLUMN_SECONDS},
    {"build", BT_COLUMN_NUMBER},
    {"jobs", BT_COLUMN_NUMBER},
    {"runs", BT_COLUMN_NUMBER},
    {"runs_without_time", BT_COLUMN_NUMBER},
    {"runs_without_queue", BT_COLUMN_NUMBER},
    {"url", BT_COLUMN_TEXT},
    {NULL},
};

typedef struct {
    GPtrArray *runs; /* BtJobRun, by start */
    int64_t start_ms;
    bool is_chosen;
} Pipeline;

static void free_pipeline(void *pipeline)
{
    g_ptr_array_unref(((Pipeline *)pipeline)->runs);
    g_free(pipeline);
}

static int64_t queued_ms(const BtJobRun *run)
{
    return MAX(run->start_ms - bt_seconds_to_ms(fmax(run->queue_seconds, 0)), 0);
}

static int64_t end_ms(const BtJobRun *run)
{
    return bt_time_after(run->start_ms, fmax(run->seconds, 0));
}

static int by_queued(const void *a, const void *b)
{
    return BT_COMPARE(queued_ms(*(BtJobRun *const *)a), queued_ms(*(BtJobRun *const *)b));
}

typedef struct {
    double running, queue, runner; /* NAN if no run records it */
    guint without_time, without_queue;
} Sums;

/* Leaves the runs in another order. */
static Sums add_up(GPtrArray *runs)
{
    BtElapsed running = {0}, queue = {0};
    Sums sums = {NAN, NAN, NAN};

    BT_EACH_POINTER (const BtJobRun, run, runs) {
        sums.without_time += run->is_cut_off || isnan(run->seconds);
        sums.without_queue += isnan(run->queue_seconds) != 0;
        if (isnan(run->seconds))
            continue;
        bt_elapsed_add(&running, run->start_ms, run->seconds);
        sums.running = running.seconds;
        sums.runner = fmax(sums.runner, 0) + run->seconds;
    }
    g_ptr_array_sort(runs, by_queued);
    BT_EACH_POINTER (const BtJobRun, run, runs)
        bt_elapsed_add(&queue, queued_ms(run), run->queue_seconds);
    if (sums.without_queue < runs->len)
        sums.queue = queue.seconds;
    return sums;
}

typedef struct {
    const BtJobRun *last; /* NULL if some job's end is not known */
    const char *status;
    guint jobs;
} Ending;

/* Only each job's last attempt counts. */
static Ending find_ending(const GPtrArray *runs)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new(g_int64_hash, g_int64_equal);
    const BtJobRun *last = NULL;
    bool failed = false, is_open = false, has_end = true;

    for (guint i = runs->len; i-- > 0;) {
        const BtJobRun *run = runs->pdata[i];
        bool is_last_try = g_hash_table_add(jobs, (void *)&run->build->job_id);

        failed |= is_last_try && run->failed;
        is_open |= is_last_try && run->is_cut_off;
        has_end &= !is_last_try || !isnan(run->seconds);
        if (!last || end_ms(run) > end_ms(last))
            last = run;
    }
    const char *unless_failed = is_open ? "unknown" : "passed";
    return (Ending){has_end && !is_open ? last : NULL, failed ? "failed" : unless_failed,
                    g_hash_table_size(jobs)};
}

static bool add_pipeline(BtTable *table, const Pipeline *it)
{
    const BtJobRun *first = it->runs->pdata[0];
    Ending ending = find_ending(it->runs);
    const BtJobRun *last = ending.last;
    /* The first job is of the top pipeline; a child may be in another project. */
    g_autofree char *url = bt_pipeline_link(first->build->url, first->pipeline_id);
    Sums sums = add_up(it->runs);

    return bt_table_add(
        table,
        BT_VALUES(
            bt_text(first->build->project), bt_text(first->pipeline_id), bt_int(it->start_ms),
            bt_text(first->build->commit), bt_text(first->build->subject), bt_text(first->branch),
            bt_text(ending.status),
            bt_real(last ? bt_ms_to_seconds(end_ms(last) - it->start_ms) : NAN),
            bt_real(bt_round_for_display(sums.running)), bt_real(bt_round_for_display(sums.queue)),
            bt_real(bt_round_for_display(sums.runner)), bt_text(last ? last->build->site : NULL),
            bt_text(last ? last->build->name : NULL), bt_real(last ? last->queue_seconds : NAN),
            bt_int(last && last->is_own ? last->build->id : BT_UNKNOWN), bt_int(ending.jobs),
            bt_int(it->runs->len), bt_int(sums.without_time), bt_int(sums.without_queue),
            bt_text(url)));
}

static int newest_first(const void *a, const void *b)
{
    return BT_COMPARE((*(Pipeline *const *)b)->start_ms, (*(Pipeline *const *)a)->start_ms);
}

static GPtrArray *find_pipelines(const BtJobRuns *runs)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    GPtrArray *pipelines = g_ptr_array_new_with_free_func(free_pipeline);

    BT_EACH (BtJobRun, run, runs->runs) {
        if (!run->pipeline_id)
            continue;
        g_autofree char *id = g_strjoin("\n", run->build->project, run->pipeline_id, NULL);
        Pipeline *it = g_hash_table_lookup(by_id, id);

        if (!it) {
            it = g_new(Pipeline, 1);
            *it = (Pipeline){g_ptr_array_new(), run->start_ms};
            g_ptr_array_add(pipelines, it);
            g_hash_table_insert(by_id, g_steal_pointer(&id), it);
        }
        g_ptr_array_add(it->runs, run);
        it->start_ms = MIN(it->start_ms, queued_ms(run));
        it->is_chosen |= bt_job_run_is_chosen(run, &runs->choice);
    }
    g_ptr_array_sort(pipelines, newest_first);
    return pipelines;
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtJobRuns) runs = bt_job_runs_load(call, error);

    if (!runs)
        return false;
    g_autoptr(GPtrArray) pipelines = find_pipelines(runs);
    if (pipelines->len == 0 && runs->runs->len > 0)
        bt_table_set_hint(call->table, "no build names its pipeline; a timings.json that is "
                                       "recorded on GitLab or GitHub does, as `pipeline_id`");
    bt_table_set_note(call->table, "only jobs that recorded their times count");
    BT_EACH_POINTER (const Pipeline, it, pipelines) {
        if (it->is_chosen && !add_pipeline(call->table, it))
            break;
    }
    return true;
}

const BtView bt_view_pipelines = {
    .name = "pipelines",
    .summary = "List pipelines, with their elapsed and waiting time and the job that ended last",
    .examples = "buildtrend pipelines --branch main --limit 10",
    .columns = columns,
    .run = run,
};
