#include "detail/loading.h"

#include "base/each.h"
#include "base/log.h"
#include "detail/joined.h"
#include "detail/pruning.h"
#include "formats/json_write.h"
#include "store/kept_findings.h"
#include "store/temporary.h"

typedef struct {
    const BtDetail *detail;
    BtHistory *history;
    BtGiveOptions giving;
    BtSink *sink;
    GHashTable *given; /* each pack, with its build's id */
} Loading;

static bool store_packs(const Loading *self, const BtDetailJob *job, int64_t until_ms,
                        GError **error)
{
    BT_EACH_POINTER (BtDetailPack, pack, job->packs) {
        g_autoptr(GError) failure = NULL;

        if (pack->record->part.start_ms > until_ms ||
            !bt_job_is_wanted(&self->giving, &pack->record->part) ||
            g_hash_table_contains(self->given, pack))
            continue;
        int64_t *build_id = g_new0(int64_t, 1);
        g_hash_table_insert(self->given, pack, build_id);
        /* So that a pack which is refused takes no records with it. */
        if (!bt_sink_finish(self->sink, true, error))
            return false;
        if (bt_detail_store_pack(self->detail, pack, self->giving.project, self->sink, build_id,
                                 &failure))
            continue;
        bt_warn("%s; it is left out", failure->message);
        if (!bt_timings_give(pack->record, self->giving.project, self->sink, error))
            return false;
    }
    return true;
}

/* If the record only sums up a build whose pack is there: that build's id, or 0 if it was refused.
 */
static const int64_t *find_packed(const Loading *self, const BtDetailJob *job,
                                  const BtTimings *record)
{
    BT_EACH_POINTER (const BtDetailPack, pack, job->packs) {
        if (record->source == BT_RECORD_OF_PACK && g_hash_table_contains(self->given, pack) &&
            bt_equal(pack->record->part.stamp, record->part.stamp))
            return g_hash_table_lookup(self->given, pack);
    }
    return NULL;
}

/* They are all that such a record knows and its pack does not. */
static bool store_other_runs(const Loading *self, const BtTimings *record, int64_t build_id,
                             GError **error)
{
    BtPart part = BT_PART_INIT;

    part.kind = BT_OTHER_RUNS;
    part.merge = BT_MERGE_APPEND;
    part.build_id = build_id;
    part.digest = record->part.digest;
    part.details = record->part.details;
    return self->sink->part(self->sink, &part, &(BtReceipt){0}, error);
}

/* A record follows its pack, since it may be a later state of the one in there. */
static bool prepare(void *context, const BtTimings *record, bool *wanted, GError **error)
{
    const Loading *self = context;
    const BtDetailJob *job = bt_detail_find_job(self->detail, record->part.site, record->part.name);

    if (job && !store_packs(self, job, record->part.start_ms, error))
        return false;
    const int64_t *build_id = job ? find_packed(self, job, record) : NULL;
    *wanted &= !build_id;
    return !build_id || *build_id <= 0 || !record->has_other_runs ||
           store_other_runs(self, record, *build_id, error);
}

static bool fill(void *context, BtSink *sink, GError **error)
{
    Loading *self = context;

    self->sink = sink;
    bool ok = bt_history_give(self->history, &self->giving, sink, error);
    BT_EACH_POINTER (const BtDetailJob, job, self->detail->jobs)
        ok = ok && store_packs(self, job, self->giving.until_ms, error);
    return bt_sink_finish(sink, ok, error);
}

static bool store_findings(const BtDetail *detail, const GPtrArray *rules, BtStore *store,
                           GError **error)
{
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(store, &(BtBuildFilter){0}, error);

    for (guint i = 0; jobs && i < jobs->len; i++) {
        const BtJob *stored = jobs->pdata[i];
        g_auto(BtJoinedJob) joined = bt_detail_join(detail, rules, stored);
        const BtDetailJob *job = &joined.whole;
        g_autofree char *data = job->pruned_ms ? bt_json_dump(job->findings) : NULL;

        if (data &&
            !bt_store_keep_findings(store, stored->id, &(BtKeptFindings){job->settled_ms, data},
                                    job->pruned_ms, error))
            return false;
    }
    return jobs != NULL;
}

static BtStore *open_until(const BtDetail *detail, BtHistory *history, const char *project,
                           const GArray *jobs, int64_t until_ms, GError **error)
{
    g_autoptr(GHashTable) given = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) rules = bt_history_job_rules(history);
    Loading loading = {
        detail, history, {project, jobs, until_ms, prepare, &loading, rules}, .given = given};
    g_autoptr(BtStore) store = bt_store_new_temporary(fill, &loading, error);

    return store && store_findings(detail, rules, store, error) ? g_steal_pointer(&store) : NULL;
}

BtStore *bt_detail_open_store(const BtDetail *detail, BtHistory *history, const char *project,
                              const GArray *jobs, GError **error)
{
    return open_until(detail, history, project, jobs, INT64_MAX, error);
}

BtStore *bt_detail_open_and_prune(BtDetail *detail, BtHistory *history, const char *project,
                                  GError **error)
{
    g_autoptr(GPtrArray) rules = bt_history_job_rules(history);

    for (int64_t last_ms = INT64_MIN;;) {
        int64_t until_ms = bt_detail_backlog_ms(detail);

        /* Packs that all have one time cannot be split into batches. */
        if (until_ms <= last_ms)
            until_ms = INT64_MAX;
        g_autoptr(BtStore) store = open_until(detail, history, project, NULL, until_ms, error);
        if (!store || !bt_detail_prune(detail, rules, store, until_ms, error))
            return NULL;
        if (until_ms == INT64_MAX)
            return g_steal_pointer(&store);
        last_ms = until_ms;
    }
}
