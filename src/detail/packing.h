/* Makes a pack of what `import` would store. */
#pragma once

#include "formats/import_options.h"
#include "formats/pack.h"
#include "store/store.h"

/* Stores a batch of a stream, and appends its receipts. */
bool bt_store_batch(BtStore *store, const BtSpool *batch, GArray *receipts, GError **error);

/* The paths must hold builds of one job, of which the newest is taken. */
BtPack *bt_pack_paths(const char *const *paths, const BtImportOptions *options, GError **error);
