#include "views/changes/findings.h"

#include "base/digest.h"
#include "base/link.h"
#include "base/text.h"
#include "views/baseline.h"
#include "views/changes/explain.h"

#include <string.h>

/* The newest commits are searched: as many as fit in so many values, within these bounds. */
enum { MOST_VALUES = 2500000, FEWEST_COLUMNS = 20, MOST_COLUMNS = 500 };
enum { MOST_SUSPECTS = 100, MOST_KEPT = 1000 };

typedef struct {
    const BtJob *job;
    const BtPoint *points; /* one for each column */
    GHashTable *parents;   /* a commit to its first parent */
} Placing;

static void clear_part(void *part)
{
    g_free(((BtFindingPart *)part)->key);
}

static void free_finding(void *data)
{
    BtFindingRow *it = data;
    char *texts[] = {it->key,   it->commit, it->previous_commit, it->subject,    it->url,
                     it->flags, it->file,   it->target,          it->explanation};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(it->suspects);
    g_array_unref(it->parts);
    g_free(it);
}

static const BtBuild *build_at(const Placing *placing, guint column)
{
    const BtBuild *counted = bt_point_counted_build(&placing->points[column]);

    return counted ? counted : placing->points[column].builds->pdata[0];
}

/* The commits after column `from` up to `to`: those that were built, and their unbuilt parents. */
static char **list_suspects(const Placing *placing, guint from, guint to)
{
    GPtrArray *suspects = g_ptr_array_new();

    for (guint column = to; column > from; column--) {
        const char *commit = placing->points[column].commit;
        for (int left = placing->points[column].skipped;
             commit && left >= 0 && suspects->len < MOST_SUSPECTS &&
             !bt_equal(commit, placing->points[column - 1].commit);
             left--) {
            g_ptr_array_insert(suspects, 0, g_strdup(commit));
            commit = g_hash_table_lookup(placing->parents, commit);
        }
    }
    g_ptr_array_add(suspects, NULL);
    return (char **)g_ptr_array_free(suspects, false);
}

static char *link_to(const Placing *placing, const BtFindingRow *finding, const BtBuild *build)
{
    g_autofree char *repository = bt_repository_link(placing->job->repository_url);

    if (!repository || !finding->commit)
        return NULL;
    bool github = strstr(repository, "github") || strstr(bt_or(build->url, ""), "/actions/runs/");
    bool known_alone =
        bt_equal(g_hash_table_lookup(placing->parents, finding->commit), finding->previous_commit);
    g_autofree char *commit = g_uri_escape_string(finding->commit, NULL, false);
    g_autofree char *previous =
        g_uri_escape_string(bt_or(finding->previous_commit, ""), NULL, false);

    if (known_alone || !*previous)
        return g_strdup_printf("%s%s/commit/%s", repository, github ? "" : "/-", commit);
    return g_strdup_printf("%s%s/compare/%s...%s", repository, github ? "" : "/-", previous,
                           commit);
}

static BtFindingRow *place(const Placing *placing, const BtShift *shift)
{
    const BtBuild *build = build_at(placing, shift->index);
    const BtBuild *previous = build_at(placing, shift->previous);
    BtFindingRow *finding = g_new(BtFindingRow, 1);

    *finding = (BtFindingRow){
        .from = shift->index,
        .until = shift->until,
        .gradual = shift->until > shift->index,
        .current = shift->current,
        .build_id = build->id,
        .previous_build_id = previous->id,
        .start_ms = build->start_ms,
        .commit = g_strdup(build->commit),
        .previous_commit = g_strdup(previous->commit),
        .subject = g_strdup(build->subject),
        .suspects = list_suspects(placing, shift->previous, shift->index),
        .parts = g_array_new(false, false, sizeof(BtFindingPart)),
    };
    g_array_set_clear_func(finding->parts, clear_part);
    finding->url = link_to(placing, finding, build);
    return finding;
}

static guint count_columns(const BtLine *line)
{
    int64_t steps = 1;

    for (guint i = 0; i < line->builds->len; i++) {
        const BtBuild *build = line->builds->pdata[i];
        steps = MAX(steps, build->commands + build->targets + build->tests);
    }
    return (guint)MIN(CLAMP(MOST_VALUES / steps, FEWEST_COLUMNS, MOST_COLUMNS), line->points->len);
}

static GPtrArray *search_line(BtStore *store, const BtJob *job, const BtLine *line,
                              const char *metric, GError **error)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(free_finding);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    guint count = count_columns(line);

    if (count < 2)
        return g_steal_pointer(&findings);
    Placing placing = {job, &g_array_index(line->points, BtPoint, line->points->len - count)};
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(columns, placing.points[i].builds);

    g_autoptr(BtJobHistory) history = bt_job_history_load(store, columns, metric, true, error);
    if (!history)
        return NULL;
    g_autoptr(BtFlags) flags = bt_flags_new(history);
    g_autoptr(GArray) shifts = bt_search_history(history, flags);
    g_autoptr(GHashTable) parents = placing.parents =
        shifts->len ? bt_first_parents(store, job, error) : NULL;
    if (shifts->len && !parents)
        return NULL;
    for (guint i = 0; i < shifts->len; i++) {
        const BtShift *shift = &g_array_index(shifts, BtShift, i);
        BtFindingRow *finding = place(&placing, shift);
        bt_explain(history, flags, shift, finding);
        g_ptr_array_add(findings, finding);
    }
    return g_steal_pointer(&findings);
}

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

/* Another job's import can tell of parents, and so change the line without writing to this job. */
static BtDigest state_of(const BtJob *job, const BtLine *line)
{
    g_autoptr(BtDigester) digester = bt_digester_new();

    bt_digester_add(digester, &job->writes, sizeof job->writes);
    for (guint i = 0; i < line->points->len; i++) {
        const BtPoint *point = &g_array_index(line->points, BtPoint, i);
        const BtBuild *newest = point->builds->pdata[0];
        const int64_t facts[] = {newest->id, point->skipped, newest->subject != NULL};

        bt_digester_add(digester, facts, sizeof facts);
    }
    return bt_digester_get(digester);
}

static GPtrArray *recall(const char *key, BtDigest state)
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
    g_autoptr(BtLine) loaded =
        query->line ? NULL : bt_line_load(store, job, query->branch, query->group, error);
    const BtLine *line = query->line ? query->line : loaded;

    if (!line)
        return NULL;
    const char *const settings[] = {bt_store_identity(store), query->branch, query->group, metric,
                                    job->repository_url};
    g_autoptr(GString) key = g_string_new(NULL);
    bt_append_int(key, job->id);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        bt_append_json_string(key, settings[i]);

    BtDigest state = state_of(job, line);
    GPtrArray *findings = recall(key->str, state);
    if (findings)
        return findings;
    findings = search_line(store, job, line, metric, error);
    if (findings)
        keep(key->str, state, findings);
    return findings;
}
