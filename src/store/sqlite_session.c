#include "store/sqlite_session.h"

#include "base/digest.h"
#include "base/text.h"
#include "store/lock_wait.h"

#include <fcntl.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LONGEST_PAUSE_MS = 50, MAX_KEPT_STATEMENTS = 256 };

void bt_sqlite_note_failure(BtDb *db)
{
    sqlite3 *handle = ((BtSqlite *)db)->handle;

    if (sqlite3_errcode(handle) == SQLITE_BUSY)
        bt_db_fail_locked(db);
    else
        bt_db_fail(db, BT_ERROR_UNAVAILABLE, "%s: %s", db->name, sqlite3_errmsg(handle));
}

/* Pauses before another try for a lock, or returns false once the time is up. */
static int wait_for_lock(void *db, int earlier_tries)
{
    BtSqlite *self = db;
    gint64 now_us = g_get_monotonic_time();

    if (earlier_tries == 0) {
        self->wait_start_us = now_us;
        self->wait_end_us = now_us + bt_db_lock_wait_ms(db) * G_TIME_SPAN_MILLISECOND;
    }
    if (now_us >= self->wait_end_us || bt_db_is_overdue(db))
        return false;
    if (now_us - self->wait_start_us >= BT_QUIET_WAIT_MS * G_TIME_SPAN_MILLISECOND)
        bt_db_report_waiting(db);
    sqlite3_sleep(MIN(earlier_tries + 1, LONGEST_PAUSE_MS));
    return true;
}

void bt_sqlite_require_writable(BtDb *db)
{
    if (sqlite3_db_readonly(((BtSqlite *)db)->handle, "main"))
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
    sqlite3_finalize(((BtSqliteStatement *)statement)->handle);
    g_free(((BtSqliteStatement *)statement)->sql);
    g_free(statement);
}

void bt_sqlite_close(BtDb *db)
{
    BtSqlite *self = (BtSqlite *)db;

    g_hash_table_unref(self->idle);
    sqlite3_close(self->handle);
    g_free(self);
}

void bt_sqlite_script(BtDb *db, const char *sql)
{
    if (sqlite3_exec(((BtSqlite *)db)->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        bt_sqlite_note_failure(db);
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

void bt_sqlite_set_persistent_options(BtDb *db)
{
    sqlite3 *handle = ((BtSqlite *)db)->handle;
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
        bt_sqlite_note_failure(db);
    sqlite3_busy_handler(handle, wait_for_lock, db);
}

void bt_sqlite_rollback(BtDb *db)
{
    sqlite3_exec(((BtSqlite *)db)->handle, "ROLLBACK", NULL, NULL, NULL);
}

BtSqliteStatement *bt_sqlite_prepare(BtSqlite *self, const char *sql)
{
    BtSqliteStatement *statement = g_hash_table_lookup(self->idle, sql);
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
        bt_sqlite_note_failure(&self->base);
        return NULL;
    }
    statement = g_new(BtSqliteStatement, 1);
    *statement = (BtSqliteStatement){handle, g_strdup(sql)};
    return statement;
}

void bt_sqlite_release(BtDb *db, void *data)
{
    BtSqlite *self = (BtSqlite *)db;
    BtSqliteStatement *statement = data;

    sqlite3_reset(statement->handle);
    if (g_hash_table_size(self->idle) >= MAX_KEPT_STATEMENTS)
        g_hash_table_remove_all(self->idle);
    g_hash_table_replace(self->idle, statement->sql, statement);
}

/* A reader needs to make a file beside the database, unless it is told that nobody writes. */
char *bt_sqlite_uri(const char *path, bool create)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    g_autofree char *escaped = g_uri_escape_string(path, NULL, false);
    bool frozen = !create && access(folder, W_OK) != 0 && access(log, F_OK) != 0;

    return g_strconcat("file:", escaped, frozen ? "?immutable=1" : "", NULL);
}

/* SQLite would let everyone read it. It gives this mode to -wal and -shm too, and reports any
 * failure to make the file. */
static void make_for_owner(const char *path)
{
    /* Closing a descriptor of a store that is open would release its locks. */
    if (bt_equal(path, ":memory:") || access(path, F_OK) == 0)
        return;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, BT_OWNER_ONLY);
    if (fd >= 0)
        close(fd);
}

BtDb *bt_sqlite_connect(const BtDriver *driver, const char *path, bool create,
                        gint64 request_since_us, GError **error)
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

    BtSqlite *self = g_new0(BtSqlite, 1);
    g_autoptr(BtDb) db = &self->base;
    g_autofree char *uri = bt_sqlite_uri(path, create);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;

    *db = (BtDb){.driver = driver, .name = g_strdup(path), .request_since_us = request_since_us};
    self->idle = g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, finalize);
    if (sqlite3_open_v2(uri, &self->handle, flags | (create ? SQLITE_OPEN_CREATE : 0), NULL)) {
        bt_sqlite_note_failure(db);
    } else {
        sqlite3_busy_handler(self->handle, wait_for_lock, self);
        sqlite3_progress_handler(self->handle, INSTRUCTIONS_PER_CHECK, interrupts, db);
        bt_sqlite_script(db, "PRAGMA synchronous = FULL; PRAGMA cache_size = -8000;"
                             "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = OFF");
    }
    return bt_db_check(db, error) ? g_steal_pointer(&db) : NULL;
}
