/* Keeps each search's rows until the job or its branch history changes, for a server that is asked
 * again. */
#include "views/changes/findings.h"

#include "base/digest.h"
#include "base/text.h"
#include "formats/json_write.h"
#include "views/changes/accepted.h"
#include "views/changes/rows.h"

enum { MOST_KEPT = 1000 };

typedef struct {
    BtDigest state;
    GPtrArray *findings;
} Kept;

static GMutex kept_lock;
static GHashTable *kept; /* by what was asked */

static void free_kept(void *data)
{
    g_ptr_array_unref(((Kept *)data)->findings);
    g_free(data);
}

/* Another job's import can add commits' parents, and so change the branch history without writing
 * to this job. */
static BtDigest state_of(const BtJob *job, const BtBranchHistory *branch_history,
                         const BtAcceptances *acceptances)
{
    g_autoptr(BtDigester) digester = bt_digester_new();

    bt_digester_add(digester, &job->writes, sizeof job->writes);
    bt_digester_add(digester, &job->retired, sizeof job->retired);
    for (guint i = 0; i < branch_history->points->len; i++) {
        const BtPoint *point = &g_array_index(branch_history->points, BtPoint, i);
        const BtBuild *newest = point->builds->pdata[0];
        const int64_t facts[] = {newest->id, point->skipped, newest->subject != NULL};

        bt_digester_add(digester, facts, sizeof facts);
    }
    bt_acceptances_digest(acceptances, digester);
    return bt_digester_get(digester);
}

static GPtrArray *find_cached(const char *key, BtDigest state)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kept_lock);
    const Kept *found = kept ? g_hash_table_lookup(kept, key) : NULL;

    return found && bt_digest_equal(&found->state, &state) ? g_ptr_array_ref(found->findings)
                                                           : NULL;
}

static void keep(const char *key, BtDigest state, GPtrArray *findings)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&kept_lock);
    Kept *entry = g_new(Kept, 1);

    if (!kept)
        kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_kept);
    if (g_hash_table_size(kept) >= MOST_KEPT)
        g_hash_table_remove_all(kept);
    *entry = (Kept){state, g_ptr_array_ref(findings)};
    g_hash_table_insert(kept, g_strdup(key), entry);
}

GPtrArray *bt_find_changes(BtStore *store, const BtJob *job, const BtFindingQuery *query,
                           GError **error)
{
    const char *metric = bt_or(query->metric, "seconds");
    g_autoptr(BtBranchHistory) loaded =
        query->branch_history
            ? NULL
            : bt_branch_history_load(store, job, query->branch, query->group, error);
    const BtBranchHistory *branch_history = query->branch_history ? query->branch_history : loaded;
    g_autoptr(BtAcceptances) acceptances =
        branch_history ? bt_acceptances_load(store, job, branch_history, error) : NULL;

    if (!acceptances)
        return NULL;
    const char *const settings[] = {
        bt_store_identity(store),         branch_history->branch, branch_history->group, metric,
        query->of_steps ? "steps" : NULL, job->repository_url};
    g_autoptr(GString) key = g_string_new(NULL);
    bt_append_int(key, job->id);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        bt_json_append_value(key, bt_text(settings[i]));

    BtDigest state = state_of(job, branch_history, acceptances);
    GPtrArray *findings = find_cached(key->str, state);
    if (findings)
        return findings;
    findings = bt_search_branch_history(store, job, branch_history, metric, query->of_steps, error);
    for (guint i = 0; findings && job->retired && i < findings->len; i++)
        ((BtFindingRow *)findings->pdata[i])->current = false;
    if (!findings)
        return NULL;
    bt_acceptances_mark(acceptances, findings);
    keep(key->str, state, findings);
    return findings;
}
