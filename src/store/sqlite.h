/* The SQLite driver. */
#pragma once

#include "store/db.h"

BtDb *bt_sqlite_open(const char *path, bool create, gint64 request_since_us, GError **error);
