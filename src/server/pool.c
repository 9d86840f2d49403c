#include "server/pool.h"

#include "base/deadline.h"
#include "base/limits.h"
#include "server/metrics.h"

#include <inttypes.h>

enum { CHECK_TURNS = 2, QUERIES_PER_LONG_TURN = 4 };

#define REVIEW_US (200 * G_TIME_SPAN_MILLISECOND)

/* Of one kind of work. */
typedef struct BtTurns {
    int64_t free;
    BtServerMetric running, waiting;
    bool newest_first;
    GQueue line; /* of the GCond that each waiting thread sleeps on */
} BtTurns;

struct BtPool {
    char *location;
    GAsyncQueue *idle; /* BtStore, the last used first, since its cache is warm */
    GMutex lock;
    BtTurns queries, imports, checks;
    BtTurns lengths[BT_QUERY_LONG + 1];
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
        (BtTurns){bt_limits.queries, BT_METRIC_QUERIES_RUNNING, BT_METRIC_QUERIES_WAITING};
    pool->imports =
        (BtTurns){bt_limits.imports, BT_METRIC_IMPORTS_RUNNING, BT_METRIC_IMPORTS_WAITING};
    pool->checks = (BtTurns){CHECK_TURNS, BT_METRIC_CHECKS_RUNNING, BT_METRIC_CHECKS_WAITING};
    pool->lengths[BT_QUERY_MEDIUM] = pool->lengths[BT_QUERY_LONG] =
        (BtTurns){MAX(bt_limits.queries / QUERIES_PER_LONG_TURN, 1), BT_METRIC_LONG_QUERIES_RUNNING,
                  BT_METRIC_LONG_QUERIES_WAITING};
    /* A crowd of long queries passes through here, and must not hold up those that come later. */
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

static void wake_first(BtTurns *turns)
{
    if (turns->free > 0 && turns->line.head)
        g_cond_signal(turns->line.head->data);
}

/* Outside the lock, since a deadline's review may take it. */
static bool may_go_on(BtPool *pool, gint64 until_us, GError **error)
{
    if (g_get_monotonic_time() >= until_us)
        return bt_fail(error, BT_ERROR_UNAVAILABLE,
                       "the server is busy: no turn came within the limit of %" PRId64
                       " s; try again",
                       bt_limits.wait_seconds);
    g_mutex_unlock(&pool->lock);
    bool goes_on = bt_deadline_check(error);
    g_mutex_lock(&pool->lock);
    return goes_on;
}

static bool take_turn(BtPool *pool, BtTurns *turns, gint64 since_us, GError **error)
{
    gint64 until_us = since_us + bt_limits.wait_seconds * G_TIME_SPAN_SECOND;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    GCond called;
    GList place = {.data = &called};
    bool mine = false;

    g_cond_init(&called);
    (turns->newest_first ? g_queue_push_head_link : g_queue_push_tail_link)(&turns->line, &place);
    bt_metrics_add(turns->waiting, 1);
    for (bool waits = true; waits && !(mine = turns->free > 0 && turns->line.head == &place);)
        waits = g_cond_wait_until(&called, &pool->lock, g_get_monotonic_time() + REVIEW_US) ||
                may_go_on(pool, until_us, error);
    bt_metrics_add(turns->waiting, -1);
    bt_metrics_add(turns->running, mine);
    g_queue_unlink(&turns->line, &place);
    g_cond_clear(&called);
    turns->free -= mine;
    wake_first(turns);
    return mine;
}

static void end_turn(BtPool *pool, BtTurns *turns)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);

    turns->free++;
    bt_metrics_add(turns->running, -1);
    wake_first(turns);
}

bool bt_pool_try_length(BtPool *pool, BtQueryLength length)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    BtTurns *turns = &pool->lengths[length];
    bool mine = turns->free > 0 && !turns->line.head;

    turns->free -= mine;
    bt_metrics_add(turns->running, mine);
    return mine;
}

bool bt_pool_wait_for_length(BtPool *pool, BtQueryLength length, gint64 since_us, GError **error)
{
    return take_turn(pool, &pool->lengths[length], since_us, error);
}

void bt_pool_leave_length(BtPool *pool, BtQueryLength length)
{
    if (length != BT_QUERY_SHORT)
        end_turn(pool, &pool->lengths[length]);
}

static BtLease *lease_in_turn(BtPool *pool, BtTurns *turns, gint64 since_us, GError **error)
{
    if (!take_turn(pool, turns, since_us, error))
        return NULL;

    g_autoptr(BtLease) lease = g_new(BtLease, 1);
    *lease = (BtLease){.store = g_async_queue_try_pop(pool->idle), .pool = pool, .turns = turns};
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
    return lease_in_turn(pool, access == BT_STORE_WRITE ? &pool->imports : &pool->queries, since_us,
                         error);
}

BtLease *bt_pool_lease_for_check(BtPool *pool, gint64 since_us, GError **error)
{
    return lease_in_turn(pool, &pool->checks, since_us, error);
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
    end_turn(pool, lease->turns);
    g_free(lease);
}
