#include "store/schema.h"

#include "base/embedded.h"
#include "store/db_admin.h"

#include <inttypes.h>

BT_DECLARE_EMBEDDED(bt_migration_1);
BT_DECLARE_EMBEDDED(bt_migration_2);
BT_DECLARE_EMBEDDED(bt_migration_3);
BT_DECLARE_EMBEDDED(bt_migration_4);
BT_DECLARE_EMBEDDED(bt_migration_5);

/* Version N is the first N of these. One that has been released is never edited. */
static const char *const migrations[] = {bt_migration_1, bt_migration_2, bt_migration_3,
                                         bt_migration_4, bt_migration_5};

enum { CURRENT_VERSION = G_N_ELEMENTS(migrations) };

static int64_t stored_version(BtDb *db)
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
    if (version > CURRENT_VERSION)
        bt_db_fail(db, BT_ERROR_INPUT,
                   "%s has schema version %" PRId64 ", but this buildtrend knows up to %d; use a "
                   "newer buildtrend",
                   bt_db_name(db), version, CURRENT_VERSION);
    return MAX(version, 0);
}

bool bt_schema_ensure(BtDb *db, BtStoreAccess access, GError **error)
{
    int64_t version = stored_version(db);

    if (version == 0 && access == BT_STORE_READ)
        bt_db_fail(db, BT_ERROR_NOT_FOUND, "%s is empty; fill it with 'buildtrend import'",
                   bt_db_name(db));
    if (version == CURRENT_VERSION || bt_db_failed(db))
        return bt_db_check(db, error);

    bt_db_set_persistent_options(db);
    bt_db_begin(db, BT_DB_EXCLUSIVE);
    version = stored_version(db); /* another process may have been quicker */
    if (version == 0)
        bt_db_script(db, "CREATE TABLE buildtrend_schema (version INTEGER PRIMARY KEY)");
    for (; version < CURRENT_VERSION; version++) {
        bt_db_script(db, migrations[version]);
        bt_db_run(db, "INSERT INTO buildtrend_schema VALUES ($1)", BT_VALUES(bt_int(version + 1)));
    }
    return bt_db_end(db, error);
}
