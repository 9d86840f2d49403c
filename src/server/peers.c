#include "server/peers.h"

#include "base/limits.h"
#include "server/metrics.h"

#include <sys/socket.h>

#define SECOND_US G_TIME_SPAN_SECOND

enum {
    SLOWEST_BYTES_A_SECOND = 1024,
    CROWDED_PATIENCE_DIVISOR = 10,
    OVER_LIMIT_SECONDS = 2,
    DRAIN_SECONDS = 30,
    LAST_REPLY_SECONDS = 5, /* for a reply that is ready only after DRAIN_SECONDS */
    ROUNDS_A_SECOND = 4,
};

struct BtPeers {
    GMutex lock; /* also for every client's fields */
    GCond finished, closing;
    GQueue all;
    int64_t admitted, under_way;
    gint64 drain_by_us;
    bool closed;
    GThread *watch;
};

struct BtPeer {
    BtPeers *peers;
    GList link;
    int fd;
    bool admitted, dropped;
    BtPeerPhase phase;
    gint64 entered_us;    /* its phase */
    gint64 paid_until_us; /* extended by the bytes transferred; never in the future */
};

static gint64 due_us(const BtPeer *peer)
{
    const BtPeers *peers = peer->peers;
    gint64 timeout_us = bt_limits.idle_seconds * SECOND_US;

    if (!peer->admitted)
        timeout_us = MIN(timeout_us, OVER_LIMIT_SECONDS * SECOND_US);
    else if (peers->admitted == bt_limits.connections)
        timeout_us = MAX(timeout_us / CROWDED_PATIENCE_DIVISOR, SECOND_US);
    return MIN(peer->paid_until_us + timeout_us,
               MAX(peers->drain_by_us, peer->entered_us + LAST_REPLY_SECONDS * SECOND_US));
}

static void drop_if_overdue(void *data, void *now_us)
{
    BtPeer *peer = data;

    if (peer->dropped || peer->phase == BT_PEER_BEING_SERVED || *(gint64 *)now_us < due_us(peer))
        return;
    peer->dropped = true;
    shutdown(peer->fd, SHUT_RDWR); /* wakes the connection's thread, which then ends */
    bt_metrics_add(BT_METRIC_TIMEOUTS, 1);
}

static void *watch(void *data)
{
    BtPeers *peers = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);

    while (!peers->closed) {
        gint64 now_us = g_get_monotonic_time();
        g_queue_foreach(&peers->all, drop_if_overdue, &now_us);
        g_cond_wait_until(&peers->closing, &peers->lock, now_us + SECOND_US / ROUNDS_A_SECOND);
    }
    return NULL;
}

BtPeers *bt_peers_new(GError **error)
{
    BtPeers *peers = g_new0(BtPeers, 1);

    peers->drain_by_us = G_MAXINT64;
    g_mutex_init(&peers->lock);
    g_cond_init(&peers->finished);
    g_cond_init(&peers->closing);
    peers->watch = g_thread_try_new("peers", watch, peers, error);
    if (!peers->watch)
        g_clear_pointer(&peers, bt_peers_free);
    return peers;
}

void bt_peers_free(BtPeers *peers)
{
    g_mutex_lock(&peers->lock);
    peers->closed = true;
    g_cond_signal(&peers->closing);
    g_mutex_unlock(&peers->lock);
    if (peers->watch)
        g_thread_join(peers->watch);
    g_cond_clear(&peers->closing);
    g_cond_clear(&peers->finished);
    g_mutex_clear(&peers->lock);
    g_free(peers);
}

void bt_peers_drain(BtPeers *peers)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);

    peers->drain_by_us = g_get_monotonic_time() + DRAIN_SECONDS * SECOND_US;
    while (peers->under_way > 0)
        g_cond_wait(&peers->finished, &peers->lock);
}

BtPeer *bt_peer_new(BtPeers *peers, int fd)
{
    BtPeer *peer = g_new(BtPeer, 1);
    gint64 now_us = g_get_monotonic_time();

    *peer = (BtPeer){peers, {peer}, fd, .entered_us = now_us, .paid_until_us = now_us};
    g_mutex_lock(&peers->lock);
    g_queue_push_tail_link(&peers->all, &peer->link);
    g_mutex_unlock(&peers->lock);
    bt_peer_claim_slot(peer);
    bt_metrics_add(BT_METRIC_CONNECTIONS, 1);
    return peer;
}

void bt_peer_free(BtPeer *peer)
{
    BtPeers *peers = peer->peers;

    g_mutex_lock(&peers->lock);
    g_queue_unlink(&peers->all, &peer->link);
    peers->admitted -= peer->admitted;
    g_mutex_unlock(&peers->lock);
    g_free(peer);
    bt_metrics_add(BT_METRIC_CONNECTIONS, -1);
}

bool bt_peer_claim_slot(BtPeer *peer)
{
    BtPeers *peers = peer->peers;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);

    if (!peer->admitted && peers->admitted < bt_limits.connections) {
        peer->admitted = true;
        peers->admitted++;
    }
    return peer->admitted;
}

void bt_peer_enter(BtPeer *peer, BtPeerPhase phase)
{
    BtPeers *peers = peer->peers;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peers->lock);

    peers->under_way -= peer->phase != BT_PEER_BETWEEN_REQUESTS;
    peers->under_way += phase != BT_PEER_BETWEEN_REQUESTS;
    if (peers->under_way == 0)
        g_cond_signal(&peers->finished);
    peer->phase = phase;
    peer->entered_us = peer->paid_until_us = g_get_monotonic_time();
}

void bt_peer_count_bytes(BtPeer *peer, size_t bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&peer->peers->lock);
    gint64 bought_us = (gint64)bytes * SECOND_US / SLOWEST_BYTES_A_SECOND;
    gint64 now_us = g_get_monotonic_time();

    peer->paid_until_us = MIN(peer->paid_until_us + bought_us, now_us);
}
