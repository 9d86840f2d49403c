#include "store/schema.h"

#include "base/embedded.h"
#include "store/db_admin.h"

#include <inttypes.h>
#include <string.h>

BT_DECLARE_EMBEDDED(bt_embedded_migrations);

/* The SQL of each migration, in order. Version N is the first N. A released one is never edited. */
static GPtrArray *list_migrations(void)
{
    GPtrArray *migrations = g_ptr_array_new();

    for (const char *path = bt_embedded_migrations; *path;) {
        const char *sql = path + strlen(path) + 1;

        g_ptr_array_add(migrations, (char *)sql);
        path = sql + strlen(sql) + 1;
    }
    return migrations;
}

static int64_t stored_version(BtDb *db, int current)
{
    g_auto(GStrv) tables = bt_db_table_names(db);

    if (!g_strv_contains((const char *const *)tables, "buildtrend_schema")) {
        if (*tables)
            bt_db_fail(db, BT_ERROR_INPUT, "%s is not a buildtrend store: it has other tables",
                       bt_db_name(db));
        return 0;
    }
    int64_t version =
        bt_db_query_int(db, "SELECT max(version) FROM buildtrend_schema", BT_NO_VALUES);
    if (version > current)
        bt_db_fail(db, BT_ERROR_INPUT,
                   "%s has schema version %" PRId64 ", but this buildtrend knows up to %d; use a "
                   "newer buildtrend",
                   bt_db_name(db), version, current);
    return MAX(version, 0);
}

bool bt_schema_ensure(BtDb *db, BtStoreAccess access, GError **error)
{
    g_autoptr(GPtrArray) migrations = list_migrations();
    int current = (int)migrations->len;
    int64_t version = stored_version(db, current);

    if (version == 0 && access == BT_STORE_READ)
        bt_db_fail(db, BT_ERROR_NOT_FOUND, "%s is empty; fill it with 'buildtrend import'",
                   bt_db_name(db));
    if (version == current || bt_db_failed(db))
        return bt_db_check(db, error);

    bt_db_set_persistent_options(db);
    bt_db_begin(db, BT_DB_EXCLUSIVE);
    version = stored_version(db, current); /* another process may have been quicker */
    if (version == 0)
        bt_db_script(db, "CREATE TABLE buildtrend_schema (version INTEGER PRIMARY KEY)");
    for (; version < current; version++) {
        bt_db_script(db, migrations->pdata[version]);
        bt_db_run(db, "INSERT INTO buildtrend_schema VALUES ($1)", BT_VALUES(bt_int(version + 1)));
    }
    return bt_db_end(db, error);
}
