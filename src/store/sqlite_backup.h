/* The SQLite driver's copies of a whole database, made page by page. */
#pragma once

#include "store/db.h"

/* As in BtDriver. */
bool bt_sqlite_backup(BtDb *db, const char *path, GError **error);
BtDb *bt_sqlite_clone(BtDb *db);
