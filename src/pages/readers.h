/* Reads one store on several threads, each with a clone of it. */
#pragma once

#include "store/store.h"

typedef struct BtReaders BtReaders;

/* `store` is lent. There are at most `most` threads. */
BtReaders *bt_readers_new(BtStore *store, guint most);
void bt_readers_free(BtReaders *readers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtReaders, bt_readers_free)

typedef bool (*BtRead)(void *context, BtStore *store, guint index, GError **error);

/* Calls `read` for each index below `count`, until one fails. */
bool bt_readers_run(BtReaders *readers, guint count, BtRead read, void *context, GError **error);
