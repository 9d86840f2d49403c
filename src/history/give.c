#include "history/give.h"

#include "base/text.h"
#include "history/spooled.h"
#include "model/merge_queue.h"

#include <string.h>

/* All jobs are needed to find what a merge queue merged, and an unstated default branch. */
static bool jobs_depend_on_others(const GPtrArray *records)
{
    bool states_default = false, has_many_branches = false;

    for (guint i = 0; i < records->len; i++) {
        const BtPart *part = &((const BtTimings *)records->pdata[i])->part;

        if (bt_queue_entry_parse(part->branch, &(BtQueueEntry){0}))
            return true;
        states_default |= part->default_branch != NULL;
        has_many_branches |= part->branch != ((const BtTimings *)records->pdata[0])->part.branch;
    }
    return has_many_branches && !states_default;
}

bool bt_job_is_wanted(const BtGiveOptions *options, const BtPart *part)
{
    if (!options->jobs)
        return true;
    BtJobName job = bt_job_rules_resolve(options->rules, bt_job_name(part->site, part->name));

    for (guint i = 0; i < options->jobs->len; i++) {
        if (bt_job_rules_match(options->rules, g_array_index(options->jobs, BtJobName, i), job))
            return true;
    }
    return false;
}

static guint hash_job(const void *part)
{
    return g_direct_hash(((const BtPart *)part)->site) * 31 +
           g_direct_hash(((const BtPart *)part)->name);
}

static gboolean report_the_same(const void *a, const void *b)
{
    const BtPart *x = a, *y = b;

    return x->site == y->site && x->name == y->name && x->default_branch == y->default_branch &&
           x->repository_url == y->repository_url;
}

static int by_first_of_job(const void *a, const void *b, void *firsts)
{
    const BtPart *x = g_hash_table_lookup(firsts, &(*(BtTimings *const *)a)->part);
    const BtPart *y = g_hash_table_lookup(firsts, &(*(BtTimings *const *)b)->part);
    int order = BT_COMPARE(x->start_ms, y->start_ms);

    order = order ? order : g_strcmp0(x->site, y->site);
    return order ? order : g_strcmp0(x->name, y->name);
}

/* A job is read far sooner if its rows are together. The sort is stable. */
static void group_by_job(GPtrArray *records)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(hash_job, report_the_same);

    for (guint i = records->len; i-- > 0;)
        g_hash_table_add(firsts, &((BtTimings *)records->pdata[i])->part);
    g_ptr_array_sort_with_data(records, by_first_of_job, firsts);
}

/* `last_parts` has the last part of each commit. Parts come by their starts, so a later one that
 * says the same about its commit adds nothing. */
static bool give_revision(const BtPart *part, GHashTable *last_parts, const char *project,
                          BtSink *sink, GError **error)
{
    BtRevision revision = part->revision;
    const BtPart *last = g_hash_table_lookup(last_parts, revision.sha);

    if (!revision.sha ||
        (last && last->revision.parents == revision.parents &&
         last->revision.subject == revision.subject && last->revision.time_ms == revision.time_ms &&
         !bt_known(revision.first_seen_ms)))
        return true;
    revision.first_seen_ms = bt_min_known(revision.first_seen_ms, part->start_ms);
    return sink->revision(sink, project, &revision, error);
}

bool bt_history_give(BtHistory *history, const BtGiveOptions *options, BtSink *sink, GError **error)
{
    const char *project = options->project;
    const GArray *jobs = options->jobs;
    g_autoptr(GPtrArray) records = bt_history_records(history);
    g_autoptr(GHashTable) newest = g_hash_table_new(hash_job, report_the_same);
    g_autoptr(GHashTable) last_parts = g_hash_table_new(NULL, NULL);
    bool gives_all = !jobs || jobs_depend_on_others(records), ok = true;

    g_autoptr(GPtrArray) decisions = bt_history_decisions(history);
    for (guint i = 0; ok && i < decisions->len; i++)
        ok = bt_timings_give(&(BtTimings){.decision = decisions->pdata[i]}, project, sink, error);
    if (gives_all)
        group_by_job(records);
    for (guint i = 0; !gives_all && i < records->len; i++)
        g_hash_table_add(newest, &((BtTimings *)records->pdata[i])->part);
    for (guint i = 0; ok && i < records->len; i++) {
        BtSpooled *record = records->pdata[i];
        BtPart *part = &record->timings.part;

        bool wanted = gives_all || bt_job_is_wanted(options, part) ||
                      g_hash_table_lookup(newest, part) == part;

        if (part->start_ms > options->until_ms)
            continue;
        if (!options->prepare(options->context, &record->timings, &wanted, error))
            return false;
        if (wanted)
            ok = bt_spooled_give(bt_history_spool(history), record, project, sink, error);
        else
            ok = give_revision(part, last_parts, project, sink, error);
        g_hash_table_insert(last_parts, (char *)part->revision.sha, part);
    }
    return ok;
}
