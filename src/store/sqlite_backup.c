#include "store/sqlite_backup.h"

#include "base/file.h"
#include "base/text.h"
#include "store/sqlite_session.h"

#include <stdlib.h>
#include <unistd.h>

/* All pages go in one step, and so from one snapshot. */
static int copy_pages(sqlite3 *from, sqlite3 *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to);

    sqlite3_backup_finish(backup);
    return status;
}

BtDb *bt_sqlite_clone(BtDb *db)
{
    sqlite3 *from = ((BtSqlite *)db)->handle;

    if (bt_nonempty(sqlite3_db_filename(from, "main")))
        return NULL;
    /* With no path, it leaves no file behind. */
    g_autoptr(BtDb) clone = bt_sqlite_connect(db->driver, "", true, 0, NULL);
    if (!clone || copy_pages(from, ((BtSqlite *)clone)->handle) != SQLITE_DONE)
        return NULL;
    g_free(clone->name);
    clone->name = g_strdup(db->name);
    return g_steal_pointer(&clone);
}

static bool write_backup(void *db, const BtTempFile *draft, GError **error)
{
    sqlite3 *from = ((BtSqlite *)db)->handle, *to = NULL;
    struct stat store, earlier;
    mode_t mode = BT_OWNER_ONLY;

    /* An earlier backup keeps its mode, but nobody may read it who may not read the store. */
    if (stat(sqlite3_db_filename(from, "main"), &store) == 0 && stat(draft->name, &earlier) == 0)
        mode = earlier.st_mode & (store.st_mode | S_IRWXU) & 0777;
    fchmod(draft->fd, mode);

    g_autofree char *uri = bt_sqlite_uri(draft->path, true);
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
    const char *store = sqlite3_db_filename(((BtSqlite *)db)->handle, "main");
    struct stat ours, other;

    for (size_t i = 0; i < G_N_ELEMENTS(endings) && stat(path, &other) == 0; i++) {
        g_autofree char *name = g_strconcat(store, endings[i], NULL);
        if (stat(name, &ours) == 0 && ours.st_dev == other.st_dev && ours.st_ino == other.st_ino)
            return true;
    }
    return false;
}

bool bt_sqlite_backup(BtDb *db, const char *path, GError **error)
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
