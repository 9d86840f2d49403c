#include "store/job_metrics.h"

#include "base/text.h"
#include "store/command_template.h"
#include "store/internal.h"
#include "store/metric.h"

/* To learn that a column is empty takes every row, so only so many builds are asked. */
#define NEWEST_BUILDS "(SELECT * FROM builds WHERE job_id = $1 ORDER BY id DESC LIMIT 20) b"

static bool has_values(BtDb *db, const BtJob *job, BtStepKind kind, const char *metric)
{
    const BtStepTable *rows = &bt_step_tables[kind];
    /* That of sections is a sum, which cannot stand in a condition. */
    const char *value =
        kind == BT_STEP_SECTION ? "r.seconds" : bt_metric_column(kind, metric)->expression;
    g_autofree char *join = rows->table
                                ? g_strdup_printf("{CROSS JOIN %s r ON r.build_id = b.id AND %s}",
                                                  rows->table, rows->of_kind)
                                : g_strdup("");
    g_autofree char *sql = g_strdup_printf(
        "SELECT 1 FROM " NEWEST_BUILDS " %s WHERE %s IS NOT NULL LIMIT 1", join, value);

    return bt_known(bt_db_query_int(db, sql, BT_VALUES(bt_int(job->id))));
}

bool bt_store_find_measurements(BtStore *store, const BtJob *job, BtStepKind kind, const char *only,
                                GHashTable *names, GError **error)
{
    /* Only a command's template has a list of outputs, if an empty one. */
    g_autofree char *sql =
        g_strconcat("SELECT DISTINCT measurements FROM forms WHERE job_id = $1 AND outputs IS ",
                    kind == BT_STEP_COMMAND ? "NOT NULL" : "NULL", NULL);
    g_autoptr(BtRows) rows = bt_db_query(store->db, sql, BT_VALUES(bt_int(job->id)));

    while (bt_rows_next(rows)) {
        g_auto(GStrv) found = bt_command_template_numeric_names(bt_rows_text(rows));
        for (char **name = found; *name; name++) {
            if (!only || bt_equal(*name, only))
                g_hash_table_add(names, g_strdup(*name));
        }
    }
    return bt_db_check(store->db, error);
}

bool bt_store_find_filled_columns(BtStore *store, const BtJob *job, BtStepKind kind,
                                  const char *only, GHashTable *names, GError **error)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();

    bt_metric_column_names(kind, columns);
    for (guint i = 0; i < columns->len; i++) {
        const char *name = columns->pdata[i];
        if ((!only || bt_equal(name, only)) && !g_hash_table_contains(names, name) &&
            has_values(store->db, job, kind, name))
            g_hash_table_add(names, g_strdup(name));
    }

    return bt_db_check(store->db, error);
}
