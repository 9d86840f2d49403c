#include "forge/collect.h"

#include "base/log.h"
#include "base/text.h"
#include "detail/checkout.h"
#include "detail/files.h"
#include "forge/collection.h"

#include <fcntl.h>
#include <unistd.h>

/* Copies are looked for in this many pipelines even when none is to be caught up on. */
enum { LEAST_RECENT = 20, WORK_PER_SAVE = 10 };

typedef struct {
    BtForge *forge;
    const BtCollectOptions *options;
    BtHistory *history;
    BtDetail *detail;
    BtCollection *collection;
    gint64 save_due_us;
    GError *failure; /* the first that is to fail the run, once the history is safe */
} Run;

/* Always returns an array. A listing that fails may hide a copy; one that is denied never works. */
static GPtrArray *list_recent(Run *run)
{
    const BtCollectOptions *options = run->options;
    int count = MAX(MAX(options->catch_up, LEAST_RECENT), options->backfill + 1);
    g_autoptr(GError) error = NULL;
    GPtrArray *recent = run->forge->list_pipelines(run->forge, count, &error);

    if (recent)
        return recent;
    if (g_error_matches(error, BT_ERROR, BT_ERROR_DENIED))
        bt_note("skipping earlier pipelines: %s", error->message);
    else
        bt_collection_copy_failed(run->collection, "the recent pipelines", error);
    if (options->backfill > 0)
        g_propagate_prefixed_error(&run->failure, g_steal_pointer(&error), "cannot backfill: ");
    return g_ptr_array_new();
}

static bool read_pipeline(Run *run, const BtPipeline *pipeline, BtPass pass, GError **error)
{
    static const char *const verbs[] = {"collected", "caught up on", "backfilled"};
    bool complete = false;
    bool ok =
        run->forge->read_pipeline(run->forge, pipeline, pass, run->collection, &complete, error);
    guint count = bt_collection_end_pipeline(run->collection, pipeline->id, pass, ok && complete);

    if (count > 0 || pass == BT_PASS_CURRENT)
        bt_note("%s pipeline %s: %u %s", verbs[pass], pipeline->id, count,
                count == 1 ? "job" : "jobs");
    if (!ok)
        g_prefix_error(error, "pipeline %s: ", pipeline->id);
    return ok;
}

/* Often enough for a backfill that is killed to resume, seldom enough to cost little. */
static bool save_if_due(Run *run, GError **error)
{
    gint64 start_us = g_get_monotonic_time();

    if (start_us < run->save_due_us)
        return true;
    bool ok = bt_detail_save(run->detail, run->history, error);
    run->save_due_us = start_us + (g_get_monotonic_time() - start_us) * WORK_PER_SAVE;
    return ok;
}

/* A forge error ends it, since the next pipeline would fail the same way. */
static void read_earlier(Run *run, const GPtrArray *recent)
{
    const BtCollectOptions *options = run->options;
    int seen = 0, wanted = MAX(options->catch_up, options->backfill);

    for (guint i = 0; i < recent->len && seen < wanted; i++) {
        const BtPipeline *pipeline = recent->pdata[i];
        g_autoptr(GError) error = NULL;

        if (bt_equal(pipeline->id, run->forge->current_pipeline))
            continue;
        BtPass pass = seen++ < options->backfill ? BT_PASS_BACKFILL : BT_PASS_CATCH_UP;
        if (bt_collection_has_pipeline(run->collection, pipeline->id, pass))
            continue;
        bt_progress("Pipeline %d of %d", seen, MIN(wanted, (int)recent->len));
        if (read_pipeline(run, pipeline, pass, &error) && save_if_due(run, &error))
            continue;

        bt_warn("%s; the next run will retry it", error->message);
        if (error->code != BT_ERROR_UNAVAILABLE && error->code != BT_ERROR_DENIED)
            continue;
        if (pass == BT_PASS_BACKFILL && !run->failure)
            g_propagate_prefixed_error(&run->failure, g_steal_pointer(&error),
                                       "the backfill stopped, and resumes when it is run again: ");
        return;
    }
}

static void read_current(Run *run)
{
    BtPipeline current = {(char *)run->forge->current_pipeline};
    g_autoptr(GError) error = NULL;

    if (read_pipeline(run, &current, BT_PASS_CURRENT, &error))
        return;
    g_clear_error(&run->failure);
    run->failure = g_steal_pointer(&error);
}

static bool save(Run *run, GError **error)
{
    const char *path = run->options->history_path;
    g_autoptr(GError) not_kept = NULL;

    if (!bt_detail_save(run->detail, run->history, error))
        return false;
    /* The job's next step expects the file, even if there is nothing in it yet. */
    int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return bt_fail_errno(error, "cannot write %s", path);
    close(fd);
    g_autoptr(GPtrArray) records = bt_history_records(run->history);
    bt_note("%s has %u %s", path, records->len, records->len == 1 ? "record" : "records");
    if (!run->options->for_check && run->forge->keep_copy &&
        !run->forge->keep_copy(run->forge, path, &not_kept))
        bt_warn("no extra copy of the history was kept: %s", not_kept->message);
    return true;
}

static bool collect(Run *run, GError **error)
{
    g_autoptr(GPtrArray) recent = list_recent(run);

    run->forge->read_copies(run->forge, recent, run->collection);
    if (run->options->for_check && !bt_collection_has_history(run->collection))
        bt_warn("no history could be read, so there is nothing to compare with");
    if (!bt_collection_end_copies(run->collection,
                                  run->options->start_empty || run->options->for_check, error))
        return false;
    read_current(run);
    read_earlier(run, recent);
    bt_history_add_checkout(run->history);
    return save(run, error);
}

bool bt_collect(BtForge *forge, const BtCollectOptions *options, GError **error)
{
    g_autoptr(BtHistory) history = bt_history_load(options->history_path, error);

    if (!history)
        return false;
    g_autoptr(BtDetail) detail = bt_detail_load(history);
    g_autoptr(BtCollection) collection = bt_collection_new(history, detail);
    Run run = {forge, options, history, detail, collection};
    bool ok = collect(&run, error);

    if (run.failure)
        g_propagate_error(ok ? error : NULL, run.failure);
    return ok && !run.failure;
}
