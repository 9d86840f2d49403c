#include "store/spellings.h"

#include "base/text.h"
#include "model/key.h"
#include "model/spellings.h"
#include "store/column_source.h"
#include "store/internal.h"
#include "store/metric.h"
#include "store/scope.h"

#include <string.h>

enum { LONGEST_LIKE = 200, MOST_LOOK_UPS = 16 };

/* The spellings of one job's steps, by their ids. */
typedef struct {
    BtDb *db;
    int64_t job_id;
    BtStepKind kind;
    GHashTable *by_id;
    bool is_sifted; /* it has only those that are like another */
} Job;

static void clear_job(Job *job)
{
    g_hash_table_unref(job->by_id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, clear_job)

static Job read_keys(BtDb *db, int64_t job_id, BtStepKind kind, const char *like,
                     BtSpellings *spellings)
{
    Job job = {db, job_id, kind, g_hash_table_new(NULL, NULL)};
    g_autoptr(BtRows) rows =
        bt_db_query(db, "SELECT id, key FROM steps WHERE job_id = $1 AND kind = $2 AND key LIKE $3",
                    BT_VALUES(bt_int(job_id), bt_int(kind), bt_text(like)));

    while (bt_rows_next(rows)) {
        void *id = GINT_TO_POINTER(bt_rows_int(rows));
        g_hash_table_insert(job.by_id, id, bt_spellings_add(spellings, bt_rows_text(rows)));
    }
    return job;
}

static gboolean has_no_alike(G_GNUC_UNUSED void *id, void *spelling, G_GNUC_UNUSED void *data)
{
    return !bt_spelling_has_alike(spelling);
}

static void read_range(const Job *job, int64_t build_id, guint number, int first_id, int last_id)
{
    const BtStepTable *table = &bt_step_tables[job->kind];
    g_autofree char *sql = g_strdup_printf(
        "SELECT r.step_id FROM %s r WHERE r.build_id = $1 AND %s AND r.step_id BETWEEN $2 AND $3",
        table->table, table->of_kind);
    g_autoptr(BtRows) rows =
        bt_db_query(job->db, sql, BT_VALUES(bt_int(build_id), bt_int(first_id), bt_int(last_id)));

    while (bt_rows_next(rows)) {
        BtSpelling *it = g_hash_table_lookup(job->by_id, GINT_TO_POINTER(bt_rows_int(rows)));
        if (it)
            bt_spelling_seen(it, number);
    }
}

/* A few steps are looked up. For more it is quicker to read all of the build's. */
static void read_build(Job *job, int64_t build_id, guint number)
{
    GHashTableIter each;

    if (!job->is_sifted)
        g_hash_table_foreach_remove(job->by_id, has_no_alike, NULL);
    job->is_sifted = true;
    if (g_hash_table_size(job->by_id) > MOST_LOOK_UPS) {
        read_range(job, build_id, number, 0, G_MAXINT);
        return;
    }
    g_hash_table_iter_init(&each, job->by_id);
    for (void *id; g_hash_table_iter_next(&each, &id, NULL);)
        read_range(job, build_id, number, GPOINTER_TO_INT(id), GPOINTER_TO_INT(id));
}

static Job *find_job(const GArray *jobs, const BtColumnSource *source)
{
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = &g_array_index(jobs, Job, i);
        if (job->db == source->store->db && job->job_id == source->builds[0]->job_id)
            return job;
    }
    return NULL;
}

void bt_spellings_add_rows(const GArray *sources, BtStepKind kind, BtJobHistory *history,
                           GHashTable *rows)
{
    g_autoptr(BtSpellings) spellings = bt_spellings_new(kind);
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(Job));

    g_array_set_clear_func(jobs, (GDestroyNotify)clear_job);
    for (guint i = 0; i < sources->len; i++) {
        const BtColumnSource *it = &g_array_index(sources, BtColumnSource, i);
        if (!it->totals_only && !find_job(jobs, it)) {
            Job job = read_keys(it->store->db, it->builds[0]->job_id, kind, "%", spellings);
            g_array_append_val(jobs, job);
        }
    }
    if (!bt_spellings_find_alike(spellings))
        return;
    for (guint i = 0, number = 0; i < sources->len; i++) {
        const BtColumnSource *it = &g_array_index(sources, BtColumnSource, i);
        for (guint k = it->totals_only ? 0 : it->build_count; k-- > 0;)
            read_build(find_job(jobs, it), it->builds[k]->id, number++);
    }

    g_autoptr(GHashTable) newest = bt_spellings_join(spellings);
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(newest), (GCompareFunc)strcmp);
    for (const GList *at = keys; at; at = at->next) {
        const char *own = g_hash_table_lookup(newest, at->data);
        void *row = g_hash_table_lookup(rows, own);
        if (!row) {
            row = GUINT_TO_POINTER(bt_job_history_add_step(history, kind, own));
            g_hash_table_insert(rows, g_string_chunk_insert(history->texts, own), row);
        }
        g_hash_table_insert(rows, g_string_chunk_insert(history->texts, at->data), row);
    }
}

/* For SQL's LIKE: at least the keys that end in the same name. */
static char *like_last_name(BtStepKind kind, const char *key)
{
    g_autoptr(GString) pattern = g_string_new(NULL);

    bt_key_pattern(pattern, kind, key);
    const char *slash = strrchr(pattern->str, '/'), *name = slash ? slash + 1 : pattern->str;
    char *like = g_strconcat("%", name, NULL);
    if (strlen(like) > LONGEST_LIKE)
        g_strlcpy(g_utf8_find_prev_char(like, like + LONGEST_LIKE), "%", 2);
    return g_strdelimit(like, "*\\", '%');
}

static gboolean is_same(G_GNUC_UNUSED void *id, void *spelling, void *other)
{
    return spelling == other;
}

void bt_spellings_find(BtDb *db, int64_t job_id, BtStepKind kind, const char *key, GPtrArray *keys)
{
    if (kind < BT_STEP_TARGET || kind == BT_STEP_TEMPLATE || !key) {
        g_ptr_array_add(keys, g_strdup(key));
        return;
    }
    g_autoptr(BtSpellings) spellings = bt_spellings_new(kind);
    g_autofree char *like = like_last_name(kind, key);
    g_auto(Job) job = read_keys(db, job_id, kind, like, spellings);
    BtSpelling *asked = bt_spellings_add(spellings, key);
    bool is_stored = g_hash_table_find(job.by_id, is_same, asked) != NULL;

    if (bt_spellings_find_alike(spellings) && bt_spelling_has_alike(asked)) {
        g_autoptr(GArray) builds = g_array_new(false, false, sizeof(int64_t));
        g_autoptr(BtRows) rows =
            bt_db_query(db, "SELECT id FROM builds WHERE job_id = $1 ORDER BY start_ms, id",
                        BT_VALUES(bt_int(job_id)));
        while (bt_rows_next(rows))
            g_array_append_vals(builds, &(int64_t){bt_rows_int(rows)}, 1);
        for (guint i = 0; i < builds->len; i++)
            read_build(&job, g_array_index(builds, int64_t, i), i);
        /* A spelling that the job never had is taken as that of its next build. */
        if (!is_stored)
            bt_spelling_seen(asked, builds->len);
    }

    g_autoptr(GHashTable) newest = bt_spellings_join(spellings);
    const char *own = g_hash_table_lookup(newest, key);
    GHashTableIter each;
    g_hash_table_iter_init(&each, newest);
    for (void *other, *its; g_hash_table_iter_next(&each, &other, &its);) {
        if (its == own)
            g_ptr_array_add(keys, g_strdup(other));
    }
    if (!own)
        g_ptr_array_add(keys, g_strdup(key));
}

bool bt_store_find_spellings(BtStore *store, int64_t job_id, const char *key, GPtrArray *keys,
                             GError **error)
{
    bt_db_begin(store->db, BT_DB_READ);
    for (int kind = BT_STEP_TARGET; kind < BT_STEP_KINDS; kind++)
        bt_spellings_find(store->db, bt_scope_job(store, job_id), (BtStepKind)kind, key, keys);
    return bt_db_end(store->db, error);
}
