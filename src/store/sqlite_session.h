/* One connection of the SQLite driver: its file, its settings, its waits and its prepared
 * statements. */
#pragma once

#include "store/db.h"
#include "store/driver.h"

#include <sqlite3.h>
#include <sys/stat.h>

#define BT_OWNER_ONLY (S_IRUSR | S_IWUSR)

typedef struct {
    BtDb base;
    sqlite3 *handle;
    GHashTable *idle;                  /* SQL to a BtSqliteStatement that is not in use */
    gint64 wait_start_us, wait_end_us; /* of the latest wait for a lock */
} BtSqlite;

typedef struct {
    sqlite3_stmt *handle;
    char *sql; /* as it was given */
} BtSqliteStatement;

BtDb *bt_sqlite_connect(const BtDriver *driver, const char *path, bool create,
                        gint64 request_since_us, GError **error);
/* Makes the library's last error the connection's failure. */
void bt_sqlite_note_failure(BtDb *db);
/* NULL on failure. It is given back with bt_sqlite_release. */
BtSqliteStatement *bt_sqlite_prepare(BtSqlite *self, const char *sql);
char *bt_sqlite_uri(const char *path, bool create);

/* As in BtDriver. */
void bt_sqlite_close(BtDb *db);
void bt_sqlite_set_persistent_options(BtDb *db);
void bt_sqlite_require_writable(BtDb *db);
void bt_sqlite_script(BtDb *db, const char *sql);
void bt_sqlite_rollback(BtDb *db);
void bt_sqlite_release(BtDb *db, void *data);
