#include "store/copy.h"

#include "base/log.h"
#include "base/text.h"
#include "store/db_admin.h"
#include "store/internal.h"

#include <inttypes.h>
#include <string.h>

enum { ROWS_PER_PROGRESS = 4096 };

/* All but the schema's version, which each store has for itself. */
static char **data_tables(BtDb *db)
{
    g_auto(GStrv) all = bt_db_table_names(db);
    GPtrArray *tables = g_ptr_array_new();

    for (char **name = all; *name; name++) {
        if (!bt_equal(*name, "buildtrend_schema"))
            g_ptr_array_add(tables, g_strdup(*name));
    }
    g_ptr_array_add(tables, NULL);
    return (char **)g_ptr_array_free(tables, false);
}

/* Names cannot be bound, so only plain ones go into a statement. */
static const char *checked_name(BtDb *db, const char *name)
{
    if (name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")])
        bt_db_fail(db, BT_ERROR_INPUT, "%s has a table or column '%s' that is not buildtrend's",
                   bt_db_name(db), name);
    return name;
}

static void require_empty(BtDb *db, char **tables)
{
    for (; *tables; tables++) {
        g_autofree char *sql =
            g_strdup_printf("SELECT 1 FROM %s LIMIT 1", checked_name(db, *tables));
        if (bt_known(bt_db_query_int(db, sql, BT_NO_VALUES)))
            bt_db_fail(db, BT_ERROR_INPUT, "%s is not empty; copy into a new file or database",
                       bt_db_name(db));
    }
}

static void ensure_partitions(BtDb *from, BtDb *to, const char *table)
{
    g_autoptr(BtRows) rows =
        bt_db_query(from,
                    "SELECT min(id) FROM builds WHERE pruned = 0 GROUP BY id / " G_STRINGIFY(
                        BT_BUILDS_PER_PARTITION),
                    BT_NO_VALUES);

    while (bt_rows_next(rows))
        bt_db_ensure_partition(to, table, bt_rows_int(rows));
}

static void copy_rows(BtDb *from, BtDb *to, const char *table)
{
    g_autofree char *sql = g_strconcat("SELECT * FROM ", table, NULL);
    g_autoptr(BtRows) rows = bt_db_query(from, sql, BT_NO_VALUES);
    g_autoptr(GString) into = g_string_new(table);
    int columns = 0;

    if (!bt_rows_next(rows))
        return;
    for (const char *name; (name = bt_rows_column_name(rows, columns)); columns++)
        g_string_append_printf(into, "%c%s", columns ? ',' : '(', checked_name(from, name));

    g_autofree BtValue *row = g_new(BtValue, columns);
    g_autoptr(BtLoad) load = bt_db_load(to, g_string_append_c(into, ')')->str);
    for (int64_t count = 0; !bt_db_failed(from) && !bt_db_failed(to); count++) {
        if (count % ROWS_PER_PROGRESS == 0)
            bt_progress("copying %s: %" PRId64 " rows", table, count);
        for (int i = 0; i < columns; i++)
            row[i] = bt_rows_value(rows);
        bt_load_row(load, (BtValues){row, (size_t)columns});
        if (!bt_rows_next(rows))
            break;
    }
}

static void copy_tables(BtDb *from, BtDb *to, char **known)
{
    g_auto(GStrv) tables = data_tables(from);

    for (char **table = tables; *table && !bt_db_failed(to); table++) {
        if (!g_strv_contains((const char *const *)known, *table)) {
            bt_warn("leaving out the table '%s', which is not buildtrend's", *table);
            continue;
        }
        if (bt_db_is_partitioned(to, *table))
            ensure_partitions(from, to, *table);
        copy_rows(from, to, *table);
    }
    bt_db_copy_serials(from, to);
}

bool bt_store_copy(BtStore *from, BtStore *to, int64_t *builds, GError **error)
{
    bt_db_begin(to->db, BT_DB_EXCLUSIVE);
    g_auto(GStrv) tables = data_tables(to->db);
    require_empty(to->db, tables);
    if (bt_db_failed(to->db))
        return bt_db_end(to->db, error);

    bt_db_begin(from->db, BT_DB_READ);
    *builds = bt_db_query_int(from->db, "SELECT count(*) FROM builds", BT_NO_VALUES);
    copy_tables(from->db, to->db, tables);
    if (bt_db_end(from->db, error))
        return bt_db_end(to->db, error);
    bt_db_rollback(to->db);
    return false;
}

bool bt_store_backup(BtStore *store, const char *path, GError **error)
{
    return bt_db_backup(store->db, path, error);
}
