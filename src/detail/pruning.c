#include "detail/pruning.h"

#include "base/each.h"
#include "detail/joined.h"
#include "views/changes/findings.h"
#include "views/changes/kept.h"

/* Each job keeps the same number of recent builds, as many as fit these for all jobs together. */
enum { MIN_RECENT = 2, MAX_RECENT = 30, MAX_STEPS = 500000, MAX_BYTES = 30 << 20 };
/* Besides those: older builds that compiled more, and newer ones that are on no trend. */
enum { MAX_BASELINES = 4, MAX_OTHERS = 3 };
#define IDLE_MS (90 * G_TIME_SPAN_DAY / 1000)

static int64_t start_of(const GPtrArray *packs, guint index)
{
    return ((const BtDetailPack *)packs->pdata[index])->record->part.start_ms;
}

static guint count_recent(const BtDetail *detail)
{
    int64_t steps = 1, bytes = 1; /* of one build of each job */

    BT_EACH_POINTER (const BtDetailJob, job, detail->jobs) {
        int64_t most_steps = 0, most_bytes = 0;

        BT_EACH_POINTER (const BtDetailPack, pack, job->packs) {
            most_steps = MAX(most_steps, pack->steps);
            most_bytes = MAX(most_bytes, (int64_t)pack->size);
        }
        steps += most_steps;
        bytes += most_bytes;
    }
    int64_t fit = MIN((MAX_STEPS + 1) / steps, MAX_BYTES / bytes);
    return (guint)CLAMP(fit, MIN_RECENT, MAX_RECENT);
}

int64_t bt_detail_backlog_ms(const BtDetail *detail)
{
    guint most = 2 * count_recent(detail) + MAX_BASELINES + MAX_OTHERS;
    int64_t until_ms = INT64_MAX;

    BT_EACH_POINTER (const BtDetailJob, job, detail->jobs) {
        if (job->packs->len > most + 1)
            until_ms = MIN(until_ms, start_of(job->packs, most));
    }
    return until_ms;
}

/* Those that count on the branch history; of a job with no branch history, all that did not fail.
 */
static GPtrArray *list_counted(const BtDetailJob *job, const BtBranchHistory *branch_history,
                               int64_t until_ms)
{
    g_autoptr(GHashTable) commits = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *counted = g_ptr_array_new();

    BT_EACH (const BtPoint, point, branch_history->points)
        g_hash_table_add(commits, (char *)bt_or(point->commit, ""));
    BT_EACH_POINTER (BtDetailPack, pack, job->packs) {
        const BtPart *part = &pack->record->part;

        if (part->start_ms <= until_ms && !part->failed &&
            (branch_history->points->len == 0 ||
             g_hash_table_contains(commits, bt_or(part->revision.sha, ""))))
            g_ptr_array_add(counted, pack);
    }
    return counted;
}

static json_t *find_kept(const BtDetailJob *job, const char *id)
{
    for (size_t i = 0; i < json_array_size(job->findings); i++) {
        if (bt_equal(bt_json_text(json_array_get(job->findings, i), "id"), id))
            return json_array_get(job->findings, i);
    }
    return NULL;
}

/* What sections alone show is found again each time, and is not kept. */
static void keep_findings(BtDetailJob *job, const BtBranchHistory *branch_history,
                          const GPtrArray *rows, int64_t settled_ms)
{
    BT_EACH_POINTER (const BtFindingRow, row, rows) {
        const BtBuild *build =
            bt_point_build(&g_array_index(branch_history->points, BtPoint, row->from));
        json_t *kept = find_kept(job, row->id);

        if (kept && !row->current)
            json_object_set_new(kept, "current", json_false());
        else if (!kept && !row->gradual && build->commands + build->tests > 0 &&
                 row->start_ms > job->settled_ms && row->start_ms <= settled_ms)
            json_array_append_new(job->findings, bt_finding_to_json(row));
    }
    job->settled_ms = MAX(job->settled_ms, settled_ms);
}

/* The set of packs to keep, of which `counted` from `first` on are the recent ones. A cache serves
 * most compiles of those, so each older build that compiled far more than the later ones stays. */
static GHashTable *choose_packs(const BtDetailJob *job, const GPtrArray *counted, guint first,
                                int64_t until_ms)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    const BtDetailPack *baselines[MAX_BASELINES] = {NULL};
    int64_t compiled = -1;
    guint found = 0, others = 0;

    for (guint i = counted->len; i-- > 0;) {
        const BtDetailPack *pack = counted->pdata[i];

        if (i >= first) {
            g_hash_table_add(chosen, (void *)pack);
        } else if (pack->compiled > 2 * compiled) {
            baselines[found++ % MAX_BASELINES] = pack;
            compiled = pack->compiled;
        }
    }
    for (guint i = 0; i < MIN(found, MAX_BASELINES); i++)
        g_hash_table_add(chosen, (void *)baselines[i]);
    for (guint i = job->packs->len; i-- > 0 && start_of(job->packs, i) > job->pruned_ms;) {
        if (start_of(job->packs, i) > until_ms ||
            (!g_hash_table_contains(chosen, job->packs->pdata[i]) && others++ < MAX_OTHERS))
            g_hash_table_add(chosen, job->packs->pdata[i]);
    }
    return chosen;
}

typedef struct {
    BtDetail *detail;
    BtStore *store;
    guint recent;
    int64_t until_ms, newest_ms;
} Pruning;

static bool prune_job(const Pruning *self, BtDetailJob *job, const BtJob *stored, GError **error)
{
    g_autoptr(BtBranchHistory) branch_history =
        bt_branch_history_load(self->store, stored, NULL, NULL, error);

    if (!branch_history)
        return false;
    g_autoptr(GPtrArray) counted = list_counted(job, branch_history, self->until_ms);
    int64_t last_ms = start_of(job->packs, job->packs->len - 1);
    bool is_idle = last_ms < self->newest_ms - IDLE_MS && last_ms <= self->until_ms;
    guint first = counted->len - MIN(counted->len, self->recent);

    if (is_idle || first > 0) {
        /* A finding is kept when it has as many builds after it as before it. */
        guint middle = first + MIN(self->recent / 2, self->recent - 2);
        g_autoptr(GPtrArray) rows = bt_find_changes(
            self->store, stored, &(BtFindingQuery){.branch_history = branch_history}, error);

        if (!rows)
            return false;
        keep_findings(job, branch_history, rows, is_idle ? last_ms : start_of(counted, middle));
        int64_t pruned_ms = is_idle ? last_ms : start_of(counted, first - 1);
        self->detail->changed |= pruned_ms > job->pruned_ms;
        job->pruned_ms = MAX(job->pruned_ms, pruned_ms);
    }
    g_autoptr(GHashTable) chosen = choose_packs(job, counted, first, self->until_ms);
    for (guint i = job->packs->len; i-- > 0;) {
        if (is_idle || !g_hash_table_contains(chosen, job->packs->pdata[i])) {
            g_ptr_array_remove_index(job->packs, i);
            self->detail->changed = true;
        }
    }
    return true;
}

bool bt_detail_prune(BtDetail *detail, const GPtrArray *rules, BtStore *store, int64_t until_ms,
                     GError **error)
{
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(store, &(BtBuildFilter){0}, error);
    Pruning pruning = {detail, store, count_recent(detail), until_ms};

    if (!jobs)
        return false;
    BT_EACH_POINTER (const BtDetailJob, job, detail->jobs) {
        if (job->packs->len > 0)
            pruning.newest_ms = MAX(pruning.newest_ms, start_of(job->packs, job->packs->len - 1));
    }
    /* A clock that is wrong must not make the other jobs look idle. */
    pruning.newest_ms = MIN(pruning.newest_ms, bt_now_ms());
    BT_EACH_POINTER (BtJob, stored, jobs) {
        g_auto(BtJoinedJob) joined = bt_detail_join(detail, rules, stored);

        /* Its findings are kept as they are, in case that is undone. */
        stored->retired = false;
        if (joined.whole.packs->len > 0 && !prune_job(&pruning, &joined.whole, stored, error))
            return false;
        bt_joined_job_write_back(&joined);
    }
    return true;
}
