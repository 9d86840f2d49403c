/* Consistent snapshots of a whole store, taken while it is in use. */
#pragma once

#include "store/store.h"

/* Row by row and in one transaction, into an empty store on either engine. Ids stay as they are. */
bool bt_store_copy(BtStore *from, BtStore *to, int64_t *builds, GError **error);
/* Page by page, into a file that is replaced atomically. Only for SQLite. */
bool bt_store_backup(BtStore *store, const char *path, GError **error);
