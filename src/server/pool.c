#include "server/pool.h"

/* An import holds a whole part in memory until it is stored, so few run at once. */
enum { MAX_READERS = 8, MAX_WRITERS = 4 };

struct BtPool {
    char *location;
    GAsyncQueue *idle; /* BtStore, the last used first, since its cache is warm */
    GMutex lock;
    GCond released;
    int free_turns[2]; /* by BtStoreAccess */
};

BtPool *bt_pool_new(const char *location, GError **error)
{
    BtStore *first = bt_store_open(location, BT_STORE_WRITE, error);

    if (!first)
        return NULL;

    BtPool *pool = g_new(BtPool, 1);
    pool->location = g_strdup(location);
    pool->idle = g_async_queue_new_full((GDestroyNotify)bt_store_close);
    pool->free_turns[BT_STORE_READ] = MAX_READERS;
    pool->free_turns[BT_STORE_WRITE] = MAX_WRITERS;
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->released);
    g_async_queue_push(pool->idle, first);
    return pool;
}

void bt_pool_free(BtPool *pool)
{
    g_async_queue_unref(pool->idle);
    g_cond_clear(&pool->released);
    g_mutex_clear(&pool->lock);
    g_free(pool->location);
    g_free(pool);
}

BtLease *bt_pool_lease(BtPool *pool, BtStoreAccess access, GError **error)
{
    g_mutex_lock(&pool->lock);
    while (pool->free_turns[access] == 0)
        g_cond_wait(&pool->released, &pool->lock);
    pool->free_turns[access]--;
    g_mutex_unlock(&pool->lock);

    g_autoptr(BtLease) lease = g_new(BtLease, 1);
    *lease = (BtLease){.store = g_async_queue_try_pop(pool->idle), .pool = pool, .access = access};
    if (!lease->store)
        lease->store = bt_store_open(pool->location, BT_STORE_WRITE, error);
    return lease->store ? g_steal_pointer(&lease) : NULL;
}

void bt_lease_release(BtLease *lease)
{
    BtPool *pool = lease->pool;

    if (lease->store)
        g_async_queue_push_front(pool->idle, lease->store);
    g_mutex_lock(&pool->lock);
    pool->free_turns[lease->access]++;
    g_cond_broadcast(&pool->released);
    g_mutex_unlock(&pool->lock);
    g_free(lease);
}
