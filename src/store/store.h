/* Where builds are kept. One BtStore is one connection, for one thread at a time. */
#pragma once

#include "model/sink.h"
#include "store/store_types.h"

#define BT_STORE_IN_MEMORY ":memory:"

/* `location` is an SQLite path, a postgresql:// URL or BT_STORE_IN_MEMORY. */
BtStore *bt_store_open(const char *location, BtStoreAccess access, GError **error);
/* A command waits long for a lock, and says so. A server's request waits until
 * bt_limits.wait_seconds after `since_us`, a monotonic time. */
BtStore *bt_store_open_for_request(const char *location, gint64 since_us, GError **error);
void bt_store_begin_request(BtStore *store, gint64 since_us);
/* A copy of a store that is in memory, for another thread to read; NULL for any other store. */
BtStore *bt_store_clone(BtStore *store);
/* Masks the credentials that 0.1.0 has stored, in all that is read from now on. */
void bt_store_mask_reads(BtStore *store);
void bt_store_close(BtStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtStore, bt_store_close)

void bt_store_set_scope(BtStore *store, BtScope scope);

/* Whether it is an http(s):// URL, which bt_store_open refuses. */
bool bt_store_is_server(const char *location);

/* A string that identifies the store, the same for all its connections. It holds no secret. */
const char *bt_store_identity(const BtStore *store);

/* Whether the database answers, and would take a write once any lock is free. */
bool bt_store_ping(BtStore *store, GError **error);

/* Clears any error that an interrupted user of the connection left unchecked. */
void bt_store_clear_failure(BtStore *store);

/* The storing sink. It takes no lock while it is given steps, only from a part to `finish`. */
BtSink *bt_store_sink_new(BtStore *store);
