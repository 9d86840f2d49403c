/* The open connections: which of them have one of the bt_limits.connections seats, and how long
 * each may keep the server waiting. A thread of its own hangs up on those that are overdue. */
#pragma once

#include "base/error.h"

typedef struct BtPeers BtPeers;
typedef struct BtPeer BtPeer;

BtPeers *bt_peers_new(GError **error);
/* Every client must have been freed. */
void bt_peers_free(BtPeers *peers);
/* Returns once no request is under way. The server's own work is never cut short, but clients get
 * only so long to finish sending. */
void bt_peers_drain(BtPeers *peers);

/* `fd` must stay open until the client is freed. */
BtPeer *bt_peer_new(BtPeers *peers, int fd);
void bt_peer_free(BtPeer *peer);
/* Whether it has a seat, which it takes if one has become free. */
bool bt_peer_claim_seat(BtPeer *peer);

typedef enum {
    BT_PEER_BETWEEN_REQUESTS, /* up to the end of the next one's headers */
    BT_PEER_TRANSFERRING,     /* sending a body, or reading a reply */
    BT_PEER_BEING_SERVED,     /* it waits for us, so its clock does not run */
} BtPeerPhase;

/* Starts the client's clock anew. */
void bt_peer_enter(BtPeer *peer, BtPeerPhase phase);
/* Bytes buy time, so a slow line gets through and a trickle does not. */
void bt_peer_count_bytes(BtPeer *peer, size_t bytes);
