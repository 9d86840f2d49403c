#include "store/job_history.h"

#include "base/each.h"
#include "base/text.h"
#include "model/metric.h"
#include "store/cells.h"
#include "store/evidence.h"
#include "store/internal.h"
#include "store/spellings.h"

#define MUCH_MORE 1.25

typedef struct {
    BtStore *store;
    int64_t job_id;
    BtCellReader *reader;
    GPtrArray *builds; /* those whose evidence is wanted */
    const BtEvidenceList *evidence;
    guint next; /* the first of them that belongs to a column not yet read */
} Job;

static void clear_job(void *data)
{
    bt_cell_reader_free(((Job *)data)->reader);
    g_ptr_array_unref(((Job *)data)->builds);
}

static Job *find_job(const GArray *jobs, const BtColumnSource *source)
{
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = &g_array_index(jobs, Job, i);
        if (job->store == source->store && job->job_id == source->builds[0]->job_id)
            return job;
    }
    return NULL;
}

static double real_commands(const BtBuild *build, const BtEvidence *evidence)
{
    int64_t count = build->commands;

    for (guint i = 0; evidence && i < evidence->commands->len; i++)
        count -= g_array_index(evidence->commands, BtCommandEvidence, i).cache == BT_CACHE_HIT;
    return (double)count;
}

static const BtEvidence *evidence_of(const Job *job, const BtColumnSource *source, guint index)
{
    return source->totals_only ? NULL : bt_evidence_list_get(job->evidence, job->next + index);
}

static bool is_whole(const BtBuild *build)
{
    return !build->failed && !build->lost_records;
}

/* The newest whole build; but a re-run finds the work done, and says less. */
static guint choose_main(const Job *job, const BtColumnSource *source)
{
    guint main = 0;

    for (guint i = 1; i < source->build_count; i++) {
        const BtBuild *it = source->builds[i], *held = source->builds[main];
        if (is_whole(it) && (!is_whole(held) ||
                             real_commands(it, evidence_of(job, source, i)) >
                                 MUCH_MORE * real_commands(held, evidence_of(job, source, main))))
            main = i;
    }
    return main;
}

/* Each kind of step is that of the main build, or else of the newest that has any. */
static bool read_column(BtJobHistory *history, Job *job, const BtColumnSource *source, guint column,
                        GError **error)
{
    BtColumnData *data = &history->column[column];
    guint main = choose_main(job, source);
    const BtBuild *build = source->builds[main];

    data->failed = !is_whole(build);
    data->other_branch = source->other_branch;
    data->pruned = build->pruned;
    data->unloaded = source->totals_only;
    data->host = build->runner ? g_string_chunk_insert_const(history->texts, build->runner) : NULL;
    for (int kind = 0; kind < (source->totals_only ? BT_STEP_TARGET : BT_STEP_KINDS); kind++) {
        for (guint i = 0; i <= source->build_count && !data->values[kind]; i++) {
            guint index = i ? i - 1 : main;
            if (i && index == main)
                continue;
            if (!bt_cell_reader_read(job->reader, source->builds[index], (BtStepKind)kind, column,
                                     error))
                return false;
            if (kind == BT_STEP_COMMAND && data->runs && evidence_of(job, source, index))
                bt_cell_reader_add_evidence(job->reader, evidence_of(job, source, index), column);
        }
    }
    job->next += source->totals_only ? 0 : source->build_count;
    return true;
}

static bool load_evidence(BtJobHistory *history, const GArray *jobs, GError **error)
{
    history->owned = g_ptr_array_new_with_free_func((GDestroyNotify)bt_evidence_list_free);
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = &g_array_index(jobs, Job, i);
        if (!bt_db_check(job->store->db, error))
            return false;
        if (job->builds->len == 0)
            continue;
        if (!(job->evidence = bt_store_load_evidence(job->store, job->builds, error)))
            return false;
        g_ptr_array_add(history->owned, (void *)job->evidence);
    }
    return true;
}

static bool load(BtJobHistory *history, const GArray *sources, const char *metric,
                 GHashTable **rows, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(Job));

    g_array_set_clear_func(jobs, clear_job);
    for (guint i = 0; i < sources->len; i++) {
        const BtColumnSource *it = &g_array_index(sources, BtColumnSource, i);
        if (!find_job(jobs, it)) {
            int64_t id = it->builds[0]->job_id;
            Job job = {it->store, id, bt_cell_reader_new(it->store, id, metric, history, rows),
                       g_ptr_array_new()};
            g_array_append_val(jobs, job);
        }
        for (guint k = 0; !it->totals_only && k < it->build_count; k++)
            g_ptr_array_add(find_job(jobs, it)->builds, it->builds[k]);
    }
    /* Outside a transaction, each build's query would lock the store again. */
    BT_EACH (const Job, job, jobs)
        bt_db_begin(job->store->db, BT_DB_READ);
    bool ok = load_evidence(history, jobs, error);
    for (guint i = 0; ok && i < sources->len; i++) {
        const BtColumnSource *it = &g_array_index(sources, BtColumnSource, i);
        ok = read_column(history, find_job(jobs, it), it, i, error);
    }
    BT_EACH (const Job, job, jobs)
        ok &= bt_db_end(job->store->db, ok ? error : NULL);
    return ok;
}

BtJobHistory *bt_store_load_history(const GArray *sources, const char *metric, GError **error)
{
    g_autoptr(BtJobHistory) history = bt_job_history_new(sources->len);
    const BtMetric *known = bt_metric_find(metric);
    GHashTable *rows[BT_STEP_KINDS];

    history->is_time = known && known->depends_on_machine;
    history->is_wall_time = history->is_time && bt_metric_is_of(known, BT_STEP_BUILD);
    for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
        rows[kind] = g_hash_table_new(bt_text_hash, g_str_equal);
        if (kind >= BT_STEP_TARGET && kind != BT_STEP_TEMPLATE)
            bt_spellings_add_rows(sources, (BtStepKind)kind, history, rows[kind]);
    }
    bool ok = load(history, sources, metric, rows, error);
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_hash_table_unref(rows[kind]);
    return ok ? g_steal_pointer(&history) : NULL;
}
