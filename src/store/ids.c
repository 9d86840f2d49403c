#include "store/ids.h"

#include "store/sql.h"

enum { DIGESTS_PER_QUERY = 256 };

GHashTable *bt_ids_of_keys(BtDb *db, int64_t job_id, BtStepKind kind)
{
    GHashTable *ids = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    g_autoptr(BtRows) rows =
        bt_db_query(db, "SELECT key, id FROM steps WHERE job_id = $1 AND kind = $2",
                    BT_VALUES(bt_int(job_id), bt_int(kind)));

    while (bt_rows_next(rows)) {
        char *key = bt_rows_copy(rows);
        g_hash_table_insert(ids, key, GINT_TO_POINTER(bt_rows_int(rows)));
    }
    return ids;
}

void bt_ids_find(BtDb *db, const char *table, int64_t job_id, const GPtrArray *digests,
                 BtIdVisitor visit, void *context)
{
    for (guint first = 0; first < digests->len; first += DIGESTS_PER_QUERY) {
        g_autoptr(BtSql) sql = bt_sql_new("SELECT id, digest FROM ");

        g_string_append(sql->text, table);
        bt_sql_add(sql, " WHERE job_id = ? AND digest IN (", bt_int(job_id));
        /* The last is repeated to fill the list, so that one prepared statement serves. */
        for (guint i = 0; i < DIGESTS_PER_QUERY; i++)
            bt_sql_add(sql, i ? ",?" : "?",
                       bt_blob(digests->pdata[MIN(first + i, digests->len - 1)], sizeof(BtDigest)));
        g_string_append_c(sql->text, ')');

        g_autoptr(BtRows) rows = bt_db_query_sql(db, sql);
        while (bt_rows_next(rows)) {
            int32_t id = (int32_t)bt_rows_int(rows);
            visit(context, (const BtDigest *)bt_rows_blob(rows).text, id);
        }
    }
}

static int by_value(const void *a, const void *b)
{
    return BT_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Rows go in runs of ids, since one statement would leave PostgreSQL a join to guess at. */
void bt_ids_delete(BtDb *db, const char *scope, BtValues values, const char *column, GArray *ids)
{
    const int64_t *id = (const int64_t *)(void *)ids->data;

    g_array_sort(ids, by_value);
    for (guint first = 0, last = 0; first < ids->len; first = ++last) {
        g_autoptr(BtSql) sql = bt_sql_new("DELETE FROM ");

        while (last + 1 < ids->len && id[last + 1] == id[last] + 1)
            last++;
        g_string_append_printf(sql->text, "%s AND %s", scope, column);
        g_array_append_vals(sql->values, values.at, (guint)values.count);
        bt_sql_add(sql, " BETWEEN ?", bt_int(id[first]));
        bt_sql_add(sql, " AND ?", bt_int(id[last]));
        g_autoptr(BtRows) rows = bt_db_query_sql(db, sql);
        bt_rows_next(rows);
    }
}
