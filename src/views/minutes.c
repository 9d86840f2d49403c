#include "base/each.h"
#include "base/text.h"
#include "views/job_runs.h"
#include "views/table.h"

#include <inttypes.h>

enum { MOST_LOST_MONTHS = 120 }; /* of one record, whose clock may have been wrong */

static const BtColumn columns[] = {
    {"month", BT_COLUMN_TEXT, BT_BRIEF},
    {"project", BT_COLUMN_TEXT, BT_BRIEF},
    {"site", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"runs", BT_COLUMN_NUMBER, BT_BRIEF},
    {"failed_runs", BT_COLUMN_NUMBER},
    {"minutes", BT_COLUMN_NUMBER, BT_BRIEF},
    {"failed_minutes", BT_COLUMN_NUMBER, BT_BRIEF},
    {"mean_queue_seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"partial", BT_COLUMN_BOOLEAN, BT_BRIEF},
    {"first_start", BT_COLUMN_TIME},
    {"last_start", BT_COLUMN_TIME},
    {NULL},
};

static const BtParamSpec params[] = {
    {"by", "WHAT", "A row for each job and month, which is the default, or for each month",
     .choices = BT_CHOICES("job", "month")},
    {NULL},
};

typedef struct {
    char *month;
    const char *project, *site, *name;
    int64_t runs, failed, queued, first_ms, last_ms;
    double seconds, failed_seconds, queue_seconds;
    bool partial;
} Row;

typedef struct {
    GPtrArray *rows;
    GHashTable *by_key;
    bool by_job;
} Rows;

static void free_row(void *row)
{
    g_free(((Row *)row)->month);
    g_free(row);
}

static Row *row_of(const Rows *self, const BtBuild *build, int64_t time_ms)
{
    g_autofree char *month = bt_time_format(time_ms, "%Y-%m");
    g_autofree char *key = g_strdup_printf("%s %" PRId64 " %s", month,
                                           self->by_job ? build->job_id : 0, build->project);
    Row *row = g_hash_table_lookup(self->by_key, key);

    if (!row) {
        row = g_new(Row, 1);
        *row = (Row){g_steal_pointer(&month),
                     build->project,
                     self->by_job ? build->site : NULL,
                     self->by_job ? build->name : NULL,
                     .first_ms = BT_UNKNOWN,
                     .last_ms = BT_UNKNOWN,
                     .seconds = NAN};
        g_ptr_array_add(self->rows, row);
        g_hash_table_insert(self->by_key, g_steal_pointer(&key), row);
    }
    return row;
}

static void add_run(Row *row, const BtJobRun *run)
{
    row->runs++;
    row->failed += run->failed;
    row->partial |= run->is_cut_off;
    row->first_ms = bt_min_known(row->first_ms, run->start_ms);
    row->last_ms = run->start_ms;
    if (!isnan(run->seconds)) {
        row->seconds = fmax(row->seconds, 0) + run->seconds;
        row->failed_seconds += run->failed ? run->seconds : 0;
    }
    if (!isnan(run->queue_seconds)) {
        row->queued++;
        row->queue_seconds += run->queue_seconds;
    }
}

/* Nothing is known of their branch or time, so only a choice of build or commit rules them out. */
static void mark_lost(const Rows *self, const BtLostRuns *lost, BtBuildFilter choice)
{
    const int64_t stride_ms = 28 * BT_DAY_MS; /* skips no month */
    int64_t from_ms = MAX(lost->start_ms, lost->end_ms - MOST_LOST_MONTHS * stride_ms);
    int64_t until_ms = lost->end_ms - 1;

    if (choice.start.length_ms > 0) {
        from_ms = MAX(from_ms, choice.start.start_ms);
        until_ms = MIN(until_ms, choice.start.start_ms + choice.start.length_ms - 1);
    }
    if (from_ms > until_ms ||
        !bt_job_run_is_chosen(
            &(BtJobRun){lost->build, .branch = choice.branch, .start_ms = from_ms}, &choice))
        return;
    for (int64_t ms = from_ms; ms < until_ms + stride_ms; ms += stride_ms)
        row_of(self, lost->build, MIN(ms, until_ms))->partial = true;
}

static int newest_and_largest_first(const void *a, const void *b)
{
    const Row *left = *(Row *const *)a, *right = *(Row *const *)b;
    int order = strcmp(right->month, left->month);

    return order ? order : BT_COMPARE(fmax(right->seconds, -1), fmax(left->seconds, -1));
}

static BtValue minutes_cell(double seconds)
{
    return bt_real(round(seconds / 60 * 100) / 100);
}

static bool add_row(BtTable *table, const Row *it)
{
    return bt_table_add(
        table,
        BT_VALUES(bt_text(it->month), bt_text(it->project), bt_text(it->site), bt_text(it->name),
                  bt_int(it->runs), bt_int(it->failed), minutes_cell(it->seconds),
                  minutes_cell(isnan(it->seconds) ? NAN : it->failed_seconds),
                  bt_real(it->queued ? bt_round_for_display(it->queue_seconds / (double)it->queued)
                                     : NAN),
                  bt_int(it->partial), bt_int(it->first_ms), bt_int(it->last_ms)));
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtJobRuns) runs = bt_job_runs_load(call, error);
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(free_row);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    Rows rows = {list, by_key, !bt_equal(bt_params_get(call->params, "by"), "month")};

    if (!runs)
        return false;
    BT_EACH (const BtJobRun, it, runs->runs) {
        if (bt_job_run_is_chosen(it, &runs->choice))
            add_run(row_of(&rows, it->build, it->start_ms), it);
    }
    BT_EACH (const BtLostRuns, it, runs->lost)
        mark_lost(&rows, it, runs->choice);
    g_ptr_array_sort(list, newest_and_largest_first);
    bt_table_set_note(call->table, "only runs that recorded their times count; where `partial` is "
                                   "set, some were cut off or are no longer in the history");
    BT_EACH_POINTER (const Row, it, list) {
        if (!add_row(call->table, it))
            break;
    }
    return true;
}

const BtView bt_view_minutes = {
    .name = "minutes",
    .summary = "Add up runner minutes by job and month, with failed and repeated runs",
    .examples = "buildtrend minutes --limit 10\n"
                "buildtrend minutes --by month --format csv",
    .params = params,
    .columns = columns,
    .run = run,
};
