#include "server/pool.h"

#include "base/deadline.h"
#include "base/limits.h"
#include "server/metrics.h"

#include <inttypes.h>

enum { CHECK_SLOTS = 2, QUERIES_PER_LONG_SLOT = 4 };

#define REVIEW_US (200 * G_TIME_SPAN_MILLISECOND)

/* Of one kind of work. */
typedef struct BtSlots {
    int64_t free;
    BtServerMetric running, waiting;
    bool newest_first;
    GQueue queue; /* of the GCond that each waiting thread sleeps on */
} BtSlots;

struct BtPool {
    char *location;
    GAsyncQueue *idle; /* BtStore, the last used first, since its cache is warm */
    GMutex lock;
    BtSlots queries, imports, checks;
    BtSlots lengths[BT_QUERY_LONG + 1];
};

BtPool *bt_pool_new(const char *location, GError **error)
{
    BtStore *first = bt_store_open(location, BT_STORE_WRITE, error);

    if (!first)
        return NULL;

    BtPool *pool = g_new(BtPool, 1);
    pool->location = g_strdup(location);
    pool->idle = g_async_queue_new_full((GDestroyNotify)bt_store_close);
    pool->queries =
        (BtSlots){bt_limits.queries, BT_METRIC_QUERIES_RUNNING, BT_METRIC_QUERIES_WAITING};
    pool->imports =
        (BtSlots){bt_limits.imports, BT_METRIC_IMPORTS_RUNNING, BT_METRIC_IMPORTS_WAITING};
    pool->checks = (BtSlots){CHECK_SLOTS, BT_METRIC_CHECKS_RUNNING, BT_METRIC_CHECKS_WAITING};
    pool->lengths[BT_QUERY_MEDIUM] = pool->lengths[BT_QUERY_LONG] =
        (BtSlots){MAX(bt_limits.queries / QUERIES_PER_LONG_SLOT, 1), BT_METRIC_LONG_QUERIES_RUNNING,
                  BT_METRIC_LONG_QUERIES_WAITING};
    /* Many long queries may wait here, and must not delay those that come later. */
    pool->lengths[BT_QUERY_MEDIUM].newest_first = true;
    g_mutex_init(&pool->lock);
    g_async_queue_push(pool->idle, first);
    return pool;
}

void bt_pool_free(BtPool *pool)
{
    g_async_queue_unref(pool->idle);
    g_mutex_clear(&pool->lock);
    g_free(pool->location);
    g_free(pool);
}

static void wake_first(BtSlots *slots)
{
    if (slots->free > 0 && slots->queue.head)
        g_cond_signal(slots->queue.head->data);
}

/* Outside the lock, since a deadline's review may take it. */
static bool may_keep_waiting(BtPool *pool, gint64 until_us, GError **error)
{
    if (g_get_monotonic_time() >= until_us)
        return bt_fail(error, BT_ERROR_UNAVAILABLE,
                       "the server is busy: no slot became free within the limit of %" PRId64
                       " s; try again",
                       bt_limits.wait_seconds);
    g_mutex_unlock(&pool->lock);
    bool goes_on = bt_deadline_check(error);
    g_mutex_lock(&pool->lock);
    return goes_on;
}

static bool acquire_slot(BtPool *pool, BtSlots *slots, gint64 since_us, GError **error)
{
    gint64 until_us = since_us + bt_limits.wait_seconds * G_TIME_SPAN_SECOND;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    GCond called;
    GList place = {.data = &called};
    bool acquired = false;

    g_cond_init(&called);
    (slots->newest_first ? g_queue_push_head_link : g_queue_push_tail_link)(&slots->queue, &place);
    bt_metrics_add(slots->waiting, 1);
    for (bool waits = true; waits && !(acquired = slots->free > 0 && slots->queue.head == &place);)
        waits = g_cond_wait_until(&called, &pool->lock, g_get_monotonic_time() + REVIEW_US) ||
                may_keep_waiting(pool, until_us, error);
    bt_metrics_add(slots->waiting, -1);
    bt_metrics_add(slots->running, acquired);
    g_queue_unlink(&slots->queue, &place);
    g_cond_clear(&called);
    slots->free -= acquired;
    wake_first(slots);
    return acquired;
}

static void release_slot(BtPool *pool, BtSlots *slots)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);

    slots->free++;
    bt_metrics_add(slots->running, -1);
    wake_first(slots);
}

bool bt_pool_try_length(BtPool *pool, BtQueryLength length)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    BtSlots *slots = &pool->lengths[length];
    bool acquired = slots->free > 0 && !slots->queue.head;

    slots->free -= acquired;
    bt_metrics_add(slots->running, acquired);
    return acquired;
}

bool bt_pool_wait_for_length(BtPool *pool, BtQueryLength length, gint64 since_us, GError **error)
{
    return acquire_slot(pool, &pool->lengths[length], since_us, error);
}

void bt_pool_leave_length(BtPool *pool, BtQueryLength length)
{
    if (length != BT_QUERY_SHORT)
        release_slot(pool, &pool->lengths[length]);
}

static BtLease *lease_with_slot(BtPool *pool, BtSlots *slots, gint64 since_us, GError **error)
{
    if (!acquire_slot(pool, slots, since_us, error))
        return NULL;

    g_autoptr(BtLease) lease = g_new(BtLease, 1);
    *lease = (BtLease){.store = g_async_queue_try_pop(pool->idle), .pool = pool, .slots = slots};
    if (!lease->store)
        lease->store = bt_store_open_for_request(pool->location, since_us, error);
    else
        bt_store_begin_request(lease->store, since_us);
    if (lease->store)
        bt_store_set_scope(lease->store, (BtScope){0});
    return lease->store ? g_steal_pointer(&lease) : NULL;
}

BtLease *bt_pool_lease(BtPool *pool, BtStoreAccess access, gint64 since_us, GError **error)
{
    return lease_with_slot(pool, access == BT_STORE_WRITE ? &pool->imports : &pool->queries,
                           since_us, error);
}

BtLease *bt_pool_lease_for_check(BtPool *pool, gint64 since_us, GError **error)
{
    return lease_with_slot(pool, &pool->checks, since_us, error);
}

bool bt_pool_ping(BtPool *pool, gint64 since_us, GError **error)
{
    g_autoptr(BtLease) lease = bt_pool_lease_for_check(pool, since_us, error);

    return lease && bt_store_ping(lease->store, error);
}

void bt_lease_release(BtLease *lease)
{
    BtPool *pool = lease->pool;

    if (lease->store) {
        bt_store_clear_failure(lease->store);
        g_async_queue_push_front(pool->idle, lease->store);
    }
    release_slot(pool, lease->slots);
    g_free(lease);
}
