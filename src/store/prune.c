#include "store/prune.h"

#include "base/log.h"
#include "store/build_tables.h"
#include "store/db_admin.h"
#include "store/evidence_row.h"
#include "store/ids.h"
#include "store/internal.h"
#include "store/projects.h"

#define PARTITION_SIZE G_STRINGIFY(BT_BUILDS_PER_PARTITION)

typedef struct {
    int64_t id, job_id;
} OldBuild;

/* By job. */
static GArray *find_old_builds(BtDb *db, const BtPruneOptions *options, BtPruned *sums)
{
    GArray *builds = g_array_new(false, false, sizeof(OldBuild));
    g_autoptr(BtSql) sql = bt_sql_new(
        "SELECT id, job_id, commands, tests FROM (SELECT id, job_id, commands, tests, start_ms,"
        " pruned, row_number() OVER (PARTITION BY job_id ORDER BY start_ms DESC, id DESC) AS age"
        " FROM builds");

    bt_sql_add(sql,
               " WHERE job_id IN (SELECT j.id FROM jobs j JOIN projects p ON p.id = j.project_id"
               " WHERE p.name = ?)",
               bt_text(options->project));
    g_string_append(sql->text, ") b WHERE pruned = 0");
    bt_sql_add(sql, " AND start_ms < ?", bt_int(options->keep_since_ms));
    bt_sql_add(sql, " AND age > ?", bt_int(options->keep_builds));
    g_string_append(sql->text, " ORDER BY job_id, id");

    g_autoptr(BtRows) rows = bt_db_query_sql(db, sql);
    while (bt_rows_next(rows)) {
        OldBuild build;
        build.id = bt_rows_int(rows);
        build.job_id = bt_rows_int(rows);
        g_array_append_val(builds, build);
        sums->builds++;
        sums->commands += bt_rows_int(rows);
        sums->tests += bt_rows_int(rows);
    }
    return builds;
}

static GArray *query_ids(BtDb *db, const char *sql, BtValues values)
{
    GArray *ids = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(BtRows) rows = bt_db_query(db, sql, values);

    while (bt_rows_next(rows))
        g_array_append_vals(ids, &(int64_t){bt_rows_int(rows)}, 1);
    return ids;
}

/* Takes away the ids that this column holds for `builds`, a condition. Pruned builds' detail does
 * not count, as some is there until its partition is dropped. */
static void except_used(GString *uses, const BtBuildTable *table, const char *column,
                        const char *builds)
{
    g_string_append_printf(
        uses, " EXCEPT SELECT r.%s FROM builds b {CROSS JOIN %s r ON r.build_id = b.id} WHERE %s%s",
        column, table->name, builds, table->is_detail ? " AND b.pruned = 0" : "");
}

/* `scope` is a table and a WHERE clause that takes `values`. The ids that `uses` takes away stay,
 * and so do those in the set `keep_set`, which may be NULL. */
static void delete_unused(BtDb *db, const char *scope, const char *uses, const GArray *keep_set,
                          BtValues values)
{
    g_autofree char *find = g_strconcat("SELECT id FROM ", scope, uses, NULL);
    g_autoptr(GArray) ids = query_ids(db, find, values);

    for (guint i = ids->len; keep_set && i-- > 0;) {
        if (bt_ids_have(keep_set, g_array_index(ids, int64_t, i)))
            g_array_remove_index_fast(ids, i);
    }
    bt_ids_delete(db, scope, values, "id", ids);
}

/* Returns what the evidence of the job's builds still uses. */
static BtEvidenceUses collect_evidence_items(BtDb *db, BtValue job)
{
    BtEvidenceUses uses = bt_evidence_uses_new();
    g_autoptr(GArray) builds = query_ids(db,
                                         "SELECT b.id FROM builds b {CROSS JOIN evidence e ON "
                                         "e.build_id = b.id} WHERE b.job_id = $1",
                                         BT_VALUES(job));

    for (guint i = 0; i < builds->len; i++) {
        g_auto(BtEvidenceRow) row = bt_evidence_row_read(db, g_array_index(builds, int64_t, i));
        bt_evidence_uses_add(&uses, &row);
    }
    for (int kind = 0; kind < BT_ITEM_KINDS; kind++)
        delete_unused(db, "evidence_items WHERE job_id = $1 AND kind = $2", "", uses.items[kind],
                      BT_VALUES(job, bt_int(kind)));
    return uses;
}

static void collect_job(BtDb *db, BtValue job)
{
    static const char of_job[] = "b.job_id = $1";
    g_auto(BtEvidenceUses) evidence = collect_evidence_items(db, job);
    g_autoptr(GString) template_uses = g_string_new(NULL);

    for (const BtBuildTable *table = bt_build_tables; table->name; table++) {
        if (table->has_command_template)
            except_used(template_uses, table, "form_id", of_job);
        if (table->is_detail && table->step_kind != BT_STEP_BUILD) {
            g_autoptr(GString) uses = g_string_new(NULL);
            except_used(uses, table, "step_id", of_job);
            if (table->has_kind)
                g_string_append(uses, " AND r.kind = $2");
            delete_unused(db, "steps WHERE job_id = $1 AND kind = $2", uses->str,
                          table->step_kind == BT_STEP_COMMAND ? evidence.steps : NULL,
                          BT_VALUES(job, bt_int(table->step_kind)));
        }
    }
    delete_unused(db, "forms WHERE job_id = $1", template_uses->str, NULL, BT_VALUES(job));
}

static void collect_blobs(BtDb *db)
{
    g_autoptr(GString) uses = g_string_new(NULL);

    for (const BtBuildTable *table = bt_build_tables; table->name; table++) {
        if (table->blob_column)
            except_used(uses, table, table->blob_column, "1 = 1");
    }
    delete_unused(db, "blobs WHERE 1 = 1", uses->str, NULL, BT_NO_VALUES);
}

static GHashTable *partitioned_tables(BtDb *db)
{
    GHashTable *tables = g_hash_table_new(NULL, NULL);

    for (const BtBuildTable *table = bt_build_tables; table->name; table++) {
        if (table->is_detail && bt_db_is_partitioned(db, table->name))
            g_hash_table_add(tables, (void *)table);
    }
    return tables;
}

static bool is_in_any(const GArray *partitions, int64_t build_id)
{
    for (guint i = 0; i < partitions->len; i++) {
        if (g_array_index(partitions, int64_t, i) / BT_BUILDS_PER_PARTITION ==
            build_id / BT_BUILDS_PER_PARTITION)
            return true;
    }
    return false;
}

static void prune_builds(BtDb *db, const GArray *old)
{
    const OldBuild *builds = (const OldBuild *)(void *)old->data;

    for (guint i = 0; i < old->len; i++)
        bt_db_run(db, "UPDATE builds SET pruned = 1 WHERE id = $1",
                  BT_VALUES(bt_int(builds[i].id)));

    g_autoptr(GHashTable) partitioned = partitioned_tables(db);
    g_autoptr(GArray) spent = /* a build of each partition that has none to keep */
        query_ids(db,
                  "SELECT min(id) FROM builds GROUP BY id / " PARTITION_SIZE
                  " HAVING min(pruned) = 1",
                  BT_NO_VALUES);
    for (guint i = 0; i < old->len; i++) {
        bt_progress("pruning build %u of %u", i + 1, old->len);
        bt_build_tables_prune(db, builds[i].id,
                              is_in_any(spent, builds[i].id) ? partitioned : NULL);
        if (i + 1 == old->len || builds[i + 1].job_id != builds[i].job_id) {
            collect_job(db, bt_int(builds[i].job_id));
            bt_job_note_write(db, builds[i].job_id);
        }
    }
    collect_blobs(db);

    /* Last, since readers wait from here on. */
    for (const BtBuildTable *table = bt_build_tables; table->name; table++) {
        for (guint i = 0; i < spent->len && g_hash_table_contains(partitioned, table); i++)
            bt_db_drop_partition(db, table->name, g_array_index(spent, int64_t, i));
    }
}

bool bt_store_prune(BtStore *store, const BtPruneOptions *options, BtPruned *pruned, GError **error)
{
    BtDb *db = store->db;

    *pruned = (BtPruned){0};
    if (options->project && !bt_store_project_id(store, options->project, &(int64_t){0}, error))
        return false;
    bt_db_begin(db, options->dry_run ? BT_DB_READ : BT_DB_EXCLUSIVE);

    g_autoptr(GArray) old = find_old_builds(db, options, pruned);
    if (options->dry_run)
        return bt_db_end(db, error);
    prune_builds(db, old);
    return bt_db_end_and_shrink(db, error);
}
