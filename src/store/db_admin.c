#include "store/db_admin.h"

#include "store/driver.h"

static char **query_texts(BtDb *db, const char *sql)
{
    g_autoptr(BtRows) rows = bt_db_query(db, sql, BT_NO_VALUES);
    GPtrArray *texts = g_ptr_array_new();

    while (bt_rows_next(rows))
        g_ptr_array_add(texts, bt_rows_copy(rows));
    g_ptr_array_add(texts, NULL);
    return (char **)g_ptr_array_free(texts, false);
}

bool bt_db_end_and_shrink(BtDb *db, GError **error)
{
    g_auto(GStrv) statements = query_texts(db, db->driver->plan_shrink);

    if (!bt_db_end(db, error))
        return false;
    for (char **statement = statements; *statement; statement++)
        bt_db_script(db, *statement);
    if (bt_db_check(db, error))
        return true;
    g_prefix_error(error, "the rows are deleted, but not all their space is freed: ");
    return false;
}

char **bt_db_table_names(BtDb *db)
{
    return query_texts(db, db->driver->list_tables);
}

void bt_db_copy_serials(BtDb *from, BtDb *to)
{
    g_autoptr(BtRows) rows = bt_db_query(from, from->driver->list_serials, BT_NO_VALUES);

    while (bt_rows_next(rows)) {
        BtValue table = bt_rows_value(rows);
        bt_db_run(to, to->driver->set_serial, BT_VALUES(table, bt_rows_value(rows)));
    }
}

bool bt_db_backup(BtDb *db, const char *path, GError **error)
{
    return bt_db_check(db, error) && db->driver->backup(db, path, error);
}

BtDb *bt_db_clone(BtDb *db)
{
    BtDb *clone = !db->failure && db->driver->clone ? db->driver->clone(db) : NULL;

    if (clone)
        clone->masks = db->masks;
    return clone;
}

void bt_db_set_persistent_options(BtDb *db)
{
    if (!db->failure)
        db->driver->set_persistent_options(db);
}
