/* Reading back logs, outputs and files. */
#pragma once

#include "store/store.h"

/* Empty for an `id` of BT_UNKNOWN. */
GString *bt_store_read_blob(BtStore *store, int64_t id, GError **error);
/* The same as UTF-8, with U+FFFD for every byte that is not. */
char *bt_store_read_text(BtStore *store, int64_t id, GError **error);
