#include "store/sqlite.h"

#include "store/sqlite_backup.h"
#include "store/sqlite_session.h"

enum { ROWS_PER_INSERT = 16 };

static int bind_value(sqlite3_stmt *statement, int index, const BtValue *value,
                      sqlite3_destructor_type keep)
{
    switch (value->type) {
    case BT_INT:
        return sqlite3_bind_int64(statement, index, value->integer);
    case BT_REAL:
        return sqlite3_bind_double(statement, index, value->real);
    case BT_TEXT:
        return sqlite3_bind_text(statement, index, value->text, -1, keep);
    case BT_BLOB:
        return sqlite3_bind_blob64(statement, index, value->text, value->size, keep);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

static void bind_values(BtDb *db, sqlite3_stmt *statement, int after, BtValues values,
                        sqlite3_destructor_type keep)
{
    for (size_t i = 0; i < values.count; i++) {
        if (bind_value(statement, after + (int)i + 1, &values.at[i], keep) != SQLITE_OK)
            bt_sqlite_note_failure(db);
    }
}

static void *sqlite_query(BtDb *db, const char *sql, BtValues values)
{
    BtSqliteStatement *statement = bt_sqlite_prepare((BtSqlite *)db, sql);

    if (statement)
        bind_values(db, statement->handle, 0, values, SQLITE_STATIC);
    return statement;
}

static int64_t sqlite_last_id(BtDb *db)
{
    return sqlite3_last_insert_rowid(((BtSqlite *)db)->handle);
}

static bool sqlite_next(BtDb *db, void *statement)
{
    int status = sqlite3_step(((BtSqliteStatement *)statement)->handle);

    if (status != SQLITE_ROW && status != SQLITE_DONE)
        bt_sqlite_note_failure(db);
    return status == SQLITE_ROW;
}

static BtValue sqlite_column(void *statement, int index, BtValueType type)
{
    sqlite3_value *value = sqlite3_column_value(((BtSqliteStatement *)statement)->handle, index);
    static const BtValueType types[] = {[SQLITE_INTEGER] = BT_INT,
                                        [SQLITE_FLOAT] = BT_REAL,
                                        [SQLITE_TEXT] = BT_TEXT,
                                        [SQLITE_BLOB] = BT_BLOB,
                                        [SQLITE_NULL] = BT_NULL};
    BtValueType stored = types[sqlite3_value_type(value)];

    if (stored == BT_NULL)
        return bt_null();
    if (type == BT_NULL)
        type = stored;
    if (type == BT_INT)
        return bt_int(sqlite3_value_int64(value));
    if (type == BT_REAL)
        return bt_real(sqlite3_value_double(value));
    if (type == BT_TEXT)
        return bt_text((const char *)sqlite3_value_text(value));
    const void *bytes = sqlite3_value_blob(value);
    return bt_blob(bytes ? bytes : "", (size_t)sqlite3_value_bytes(value));
}

static const char *sqlite_column_name(void *statement, int index)
{
    return sqlite3_column_name(((BtSqliteStatement *)statement)->handle, index);
}

/* Many rows go in with one statement, which costs far less for each than one statement a row. */
typedef struct {
    BtSqliteStatement *statement;
    int rows; /* that are bound */
} Loader;

static void *sqlite_load(BtDb *db, const char *into, size_t columns)
{
    g_autoptr(GString) row = g_string_new("(?");
    g_autoptr(GString) sql = g_string_new("INSERT OR FAIL INTO ");
    Loader *loader = g_new0(Loader, 1);

    while (--columns > 0)
        g_string_append(row, ",?");
    g_string_append(row, "),");
    g_string_append(g_string_append(sql, into), " SELECT * FROM (VALUES ");
    for (int i = 0; i < ROWS_PER_INSERT; i++)
        g_string_append_len(sql, row->str, (gssize)row->len - (i + 1 == ROWS_PER_INSERT));
    loader->statement = bt_sqlite_prepare((BtSqlite *)db, g_string_append(sql, ") LIMIT ?")->str);
    return loader;
}

static void insert_bound_rows(BtDb *db, Loader *loader)
{
    if (loader->rows > 0 && !bt_db_failed(db)) {
        sqlite3_stmt *statement = loader->statement->handle;

        sqlite3_bind_int(statement, sqlite3_bind_parameter_count(statement), loader->rows);
        sqlite_next(db, loader->statement);
        sqlite3_reset(statement);
    }
    loader->rows = 0;
}

static void sqlite_load_row(BtDb *db, void *data, BtValues values)
{
    Loader *loader = data;

    bind_values(db, loader->statement->handle, loader->rows * (int)values.count, values,
                SQLITE_TRANSIENT);
    if (++loader->rows == ROWS_PER_INSERT)
        insert_bound_rows(db, loader);
}

static void sqlite_load_end(BtDb *db, void *data)
{
    Loader *loader = data;

    insert_bound_rows(db, loader);
    if (loader->statement)
        bt_sqlite_release(db, loader->statement);
    g_free(loader);
}

static const BtDriver driver = {
    .serial = "INTEGER PRIMARY KEY AUTOINCREMENT",
    .clustered = "WITHOUT ROWID",
    .by_build = "WITHOUT ROWID",
    .begin = {"BEGIN", "BEGIN IMMEDIATE", "BEGIN IMMEDIATE"},
    .list_tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
                   " AND name NOT GLOB 'sqlite_*' ORDER BY rowid",
    .list_serials = "SELECT name, seq FROM sqlite_sequence WHERE seq > 0",
    .set_serial = "REPLACE INTO sqlite_sequence (rowid, name, seq)"
                  " VALUES ((SELECT rowid FROM sqlite_sequence WHERE name = $1), $1, $2)",
    /* Writers wait while the checkpoint does, so it gives up if a long read blocks it. */
    .plan_shrink = "VALUES ('PRAGMA incremental_vacuum'), ('PRAGMA busy_timeout = 30000'),"
                   " ('PRAGMA wal_checkpoint(TRUNCATE)')",
    .close = bt_sqlite_close,
    .set_persistent_options = bt_sqlite_set_persistent_options,
    .require_writable = bt_sqlite_require_writable,
    .script = bt_sqlite_script,
    .rollback = bt_sqlite_rollback,
    .backup = bt_sqlite_backup,
    .clone = bt_sqlite_clone,
    .query = sqlite_query,
    .last_id = sqlite_last_id,
    .next = sqlite_next,
    .column = sqlite_column,
    .column_name = sqlite_column_name,
    .release = bt_sqlite_release,
    .load = sqlite_load,
    .load_row = sqlite_load_row,
    .load_end = sqlite_load_end,
};

BtDb *bt_sqlite_open(const char *path, bool create, gint64 request_since_us, GError **error)
{
    return bt_sqlite_connect(&driver, path, create, request_since_us, error);
}
