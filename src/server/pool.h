/* Connections to the store, shared by the server's threads. */
#pragma once

#include "store/store.h"

typedef struct BtPool BtPool;

/* Opens the first connection, which makes the store if it is not there. */
BtPool *bt_pool_new(const char *location, GError **error);
/* Every lease must have been released. */
void bt_pool_free(BtPool *pool);

/* One thread's use of one connection. */
typedef struct {
    BtStore *store;
    BtPool *pool;
    struct BtSlots *slots;
} BtLease;

/* Waits for a slot, first come first served, until bt_limits.wait_seconds after `since_us`; waits
 * for the store's locks end then too. Readers and writers have separate limits, so neither can
 * starve the other. The store only reads the public projects, until bt_call_lease gives it the
 * scope of a caller. */
BtLease *bt_pool_lease(BtPool *pool, BtStoreAccess access, gint64 since_us, GError **error);
/* For a look-up so quick that it should not wait behind queries or imports. */
BtLease *bt_pool_lease_for_check(BtPool *pool, gint64 since_us, GError **error);
void bt_lease_release(BtLease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtLease, bt_lease_release)

/* Besides its lease, a query that is not short needs one of the few slots of its length. */
typedef enum { BT_QUERY_SHORT, BT_QUERY_MEDIUM, BT_QUERY_LONG } BtQueryLength;

bool bt_pool_try_length(BtPool *pool, BtQueryLength length);
bool bt_pool_wait_for_length(BtPool *pool, BtQueryLength length, gint64 since_us, GError **error);
void bt_pool_leave_length(BtPool *pool, BtQueryLength length);

/* Whether the database takes writes. Waits behind no reader or writer. */
bool bt_pool_ping(BtPool *pool, gint64 since_us, GError **error);
