/* The SQLite driver. */
#include "store/driver.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LONGEST_PAUSE_MS = 50, MAX_KEPT_STATEMENTS = 256, ROWS_PER_INSERT = 16 };

#define OWNER_ONLY (S_IRUSR | S_IWUSR)

typedef struct {
    BtDb base;
    sqlite3 *handle;
    GHashTable *idle;                  /* SQL to a Statement that is not in use */
    gint64 wait_start_us, wait_end_us; /* of the latest wait for a lock */
} Sqlite;

typedef struct {
    sqlite3_stmt *handle;
    char *sql; /* as it was given */
} Statement;

static void note_failure(BtDb *db)
{
    sqlite3 *handle = ((Sqlite *)db)->handle;

    if (sqlite3_errcode(handle) == SQLITE_BUSY)
        bt_db_fail_locked(db);
    else
        bt_db_fail(db, BT_ERROR_UNAVAILABLE, "%s: %s", db->name, sqlite3_errmsg(handle));
}

/* Pauses before another try for a lock, or returns false once the time is up. */
static int wait_for_lock(void *db, int earlier_tries)
{
    Sqlite *self = db;
    gint64 now_us = g_get_monotonic_time();

    if (earlier_tries == 0) {
        self->wait_start_us = now_us;
        self->wait_end_us = now_us + bt_db_lock_wait_ms(db) * G_TIME_SPAN_MILLISECOND;
    }
    if (now_us >= self->wait_end_us || bt_db_is_overdue(db))
        return false;
    if (now_us - self->wait_start_us >= BT_QUIET_WAIT_MS * G_TIME_SPAN_MILLISECOND)
        bt_db_say_waiting(db);
    sqlite3_sleep(MIN(earlier_tries + 1, LONGEST_PAUSE_MS));
    return true;
}

static void sqlite_require_writable(BtDb *db)
{
    if (sqlite3_db_readonly(((Sqlite *)db)->handle, "main"))
        bt_db_fail(db, BT_ERROR_UNAVAILABLE, "%s is read-only", db->name);
}

enum { INSTRUCTIONS_PER_CHECK = 1000 };

/* After a failure only the rollback runs, which must finish. */
static int interrupts(void *db)
{
    return !bt_db_failed(db) && bt_db_is_overdue(db);
}

static void finalize(void *statement)
{
    sqlite3_finalize(((Statement *)statement)->handle);
    g_free(((Statement *)statement)->sql);
    g_free(statement);
}

static void sqlite_close(BtDb *db)
{
    Sqlite *self = (Sqlite *)db;

    g_hash_table_unref(self->idle);
    sqlite3_close(self->handle);
    g_free(self);
}

static void sqlite_script(BtDb *db, const char *sql)
{
    if (sqlite3_exec(((Sqlite *)db)->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(db);
}

/* A write-ahead log needs memory that all users share, so machines that share one corrupt it. */
static bool is_on_network(const char *path)
{
    /* NFS, Lustre, GPFS, BeeGFS, Ceph, PanFS, CIFS and SMB2. */
    static const uint32_t types[] = {0x6969,     0x0bd00bd0, 0x47504653, 0x19830326,
                                     0x00c36400, 0xaad7aaea, 0xff534d42, 0xfe534d42};
    struct statfs status;
    bool found = false;

    if (!bt_nonempty(path) || statfs(path, &status) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        found |= (uint32_t)status.f_type == types[i];
    return found;
}

static void sqlite_adopt(BtDb *db)
{
    sqlite3 *handle = ((Sqlite *)db)->handle;
    const char *settings = is_on_network(sqlite3_db_filename(handle, "main"))
                               ? "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = DELETE"
                               : "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL";
    int status, tries = 0;

    /* Changing the journal mode does not always wait for a lock by itself. */
    sqlite3_busy_handler(handle, NULL, NULL);
    do {
        status = sqlite3_exec(handle, settings, NULL, NULL, NULL);
    } while (status == SQLITE_BUSY && wait_for_lock(db, tries++));
    if (status != SQLITE_OK)
        note_failure(db);
    sqlite3_busy_handler(handle, wait_for_lock, db);
}

static void sqlite_rollback(BtDb *db)
{
    sqlite3_exec(((Sqlite *)db)->handle, "ROLLBACK", NULL, NULL, NULL);
}

static Statement *prepare(Sqlite *self, const char *sql)
{
    Statement *statement = g_hash_table_lookup(self->idle, sql);
    sqlite3_stmt *handle;

    if (statement) {
        g_hash_table_steal(self->idle, sql);
        return statement;
    }
    /* SQLite numbers $N by first appearance, but ?N by N. It keeps our order of joins anyway. */
    g_autofree char *numbered = g_strdup(sql);
    for (char *at = numbered; (at = strpbrk(at, "${}"));)
        *at = *at == '$' ? '?' : ' ';
    if (sqlite3_prepare_v2(self->handle, numbered, -1, &handle, NULL) != SQLITE_OK) {
        note_failure(&self->base);
        return NULL;
    }
    statement = g_new(Statement, 1);
    *statement = (Statement){handle, g_strdup(sql)};
    return statement;
}

static void sqlite_release(BtDb *db, void *data)
{
    Sqlite *self = (Sqlite *)db;
    Statement *statement = data;

    sqlite3_reset(statement->handle);
    if (g_hash_table_size(self->idle) >= MAX_KEPT_STATEMENTS)
        g_hash_table_remove_all(self->idle);
    g_hash_table_replace(self->idle, statement->sql, statement);
}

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
            note_failure(db);
    }
}

static void *sqlite_query(BtDb *db, const char *sql, BtValues values)
{
    Statement *statement = prepare((Sqlite *)db, sql);

    if (statement)
        bind_values(db, statement->handle, 0, values, SQLITE_STATIC);
    return statement;
}

static int64_t sqlite_last_id(BtDb *db)
{
    return sqlite3_last_insert_rowid(((Sqlite *)db)->handle);
}

static bool sqlite_next(BtDb *db, void *statement)
{
    int status = sqlite3_step(((Statement *)statement)->handle);

    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_failure(db);
    return status == SQLITE_ROW;
}

static BtValue sqlite_column(void *statement, int index, BtValueType type)
{
    sqlite3_value *value = sqlite3_column_value(((Statement *)statement)->handle, index);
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
    return sqlite3_column_name(((Statement *)statement)->handle, index);
}

/* Many rows go in with one statement, which costs far less for each than one statement a row. */
typedef struct {
    Statement *statement;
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
    loader->statement = prepare((Sqlite *)db, g_string_append(sql, ") LIMIT ?")->str);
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
        sqlite_release(db, loader->statement);
    g_free(loader);
}

/* A reader needs to make a file beside the database, unless it is told that nobody writes. */
static char *uri_of(const char *path, bool create)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    g_autofree char *escaped = g_uri_escape_string(path, NULL, false);
    bool frozen = !create && access(folder, W_OK) != 0 && access(log, F_OK) != 0;

    return g_strconcat("file:", escaped, frozen ? "?immutable=1" : "", NULL);
}

/* All pages go in one step, and so from one snapshot. */
static int copy_pages(sqlite3 *from, sqlite3 *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to);

    sqlite3_backup_finish(backup);
    return status;
}

static BtDb *sqlite_twin(BtDb *db)
{
    sqlite3 *from = ((Sqlite *)db)->handle;

    if (bt_nonempty(sqlite3_db_filename(from, "main")))
        return NULL;
    /* With no path, it leaves no file behind. */
    g_autoptr(BtDb) twin = bt_sqlite_open("", true, 0, NULL);
    if (!twin || copy_pages(from, ((Sqlite *)twin)->handle) != SQLITE_DONE)
        return NULL;
    g_free(twin->name);
    twin->name = g_strdup(db->name);
    return g_steal_pointer(&twin);
}

static bool write_backup(void *db, const BtDraft *draft, GError **error)
{
    sqlite3 *from = ((Sqlite *)db)->handle, *to = NULL;
    struct stat store, earlier;
    mode_t mode = OWNER_ONLY;

    /* An earlier backup keeps its mode, but nobody may read it who may not read the store. */
    if (stat(sqlite3_db_filename(from, "main"), &store) == 0 && stat(draft->name, &earlier) == 0)
        mode = earlier.st_mode & (store.st_mode | S_IRWXU) & 0777;
    fchmod(draft->fd, mode);

    g_autofree char *uri = uri_of(draft->path, true);
    int status = sqlite3_open_v2(uri, &to, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_exec(to, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
    if (status == SQLITE_OK)
        status = copy_pages(from, to);
    sqlite3_close(to);
    return status == SQLITE_DONE || bt_fail(error, BT_ERROR_UNAVAILABLE, "cannot write %s: %s",
                                            draft->name, sqlite3_errstr(status));
}

static bool is_part_of_store(BtDb *db, const char *path)
{
    static const char *const endings[] = {"", "-wal", "-shm"};
    const char *store = sqlite3_db_filename(((Sqlite *)db)->handle, "main");
    struct stat ours, other;

    for (size_t i = 0; i < G_N_ELEMENTS(endings) && stat(path, &other) == 0; i++) {
        g_autofree char *name = g_strconcat(store, endings[i], NULL);
        if (stat(name, &ours) == 0 && ours.st_dev == other.st_dev && ours.st_ino == other.st_ino)
            return true;
    }
    return false;
}

static bool sqlite_backup(BtDb *db, const char *path, GError **error)
{
    g_autofree char *resolved = realpath(path, NULL);
    g_autofree char *log = g_strconcat(bt_or(resolved, path), "-wal", NULL);

    if (is_part_of_store(db, path))
        return bt_fail(error, BT_ERROR_USAGE, "%s is the store itself; name another file", path);
    /* SQLite would apply that log to the new file. */
    if (access(log, F_OK) == 0)
        return bt_fail(error, BT_ERROR_INPUT,
                       "%s is in use or was not closed, since %s exists; name another file", path,
                       log);
    return bt_file_replace_with(path, write_backup, db, true, error);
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
    /* Writers wait while the checkpoint does, so it gives way to a long reader. */
    .plan_shrink = "VALUES ('PRAGMA incremental_vacuum'), ('PRAGMA busy_timeout = 30000'),"
                   " ('PRAGMA wal_checkpoint(TRUNCATE)')",
    .close = sqlite_close,
    .adopt = sqlite_adopt,
    .require_writable = sqlite_require_writable,
    .script = sqlite_script,
    .rollback = sqlite_rollback,
    .backup = sqlite_backup,
    .twin = sqlite_twin,
    .query = sqlite_query,
    .last_id = sqlite_last_id,
    .next = sqlite_next,
    .column = sqlite_column,
    .column_name = sqlite_column_name,
    .release = sqlite_release,
    .load = sqlite_load,
    .load_row = sqlite_load_row,
    .load_end = sqlite_load_end,
};

/* SQLite would let everyone read it. It gives this mode to -wal and -shm too, and reports any
 * failure to make the file. */
static void make_for_owner(const char *path)
{
    /* Closing a descriptor of a store that is open would release its locks. */
    if (bt_equal(path, ":memory:") || access(path, F_OK) == 0)
        return;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, OWNER_ONLY);
    if (fd >= 0)
        close(fd);
}

BtDb *bt_sqlite_open(const char *path, bool create, gint64 request_since_us, GError **error)
{
    static gsize configured;

    if (!create && access(path, F_OK) != 0) {
        bt_fail(error, BT_ERROR_NOT_FOUND,
                "there is no store at %s; make one with 'buildtrend import', or name yours with "
                "--db",
                path);
        return NULL;
    }
    if (create)
        make_for_owner(path);
    if (g_once_init_enter(&configured)) {
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* the statistics cost a lock for each malloc */
        g_once_init_leave(&configured, 1);
    }

    Sqlite *self = g_new0(Sqlite, 1);
    g_autoptr(BtDb) db = &self->base;
    g_autofree char *uri = uri_of(path, create);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;

    *db = (BtDb){.driver = &driver, .name = g_strdup(path), .request_since_us = request_since_us};
    self->idle = g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, finalize);
    if (sqlite3_open_v2(uri, &self->handle, flags | (create ? SQLITE_OPEN_CREATE : 0), NULL)) {
        note_failure(db);
    } else {
        sqlite3_busy_handler(self->handle, wait_for_lock, self);
        sqlite3_progress_handler(self->handle, INSTRUCTIONS_PER_CHECK, interrupts, db);
        sqlite_script(db, "PRAGMA synchronous = FULL; PRAGMA cache_size = -8000;"
                          "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = OFF");
    }
    return bt_db_check(db, error) ? g_steal_pointer(&db) : NULL;
}
