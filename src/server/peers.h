/* The open connections: which of them have one of the bt_limits.connections slots, and how long
 * each may keep the server waiting. A separate thread closes those that time out. */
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
/* Whether it has a slot, which it takes if one has become free. */
bool bt_peer_claim_slot(BtPeer *peer);

typedef enum {
    BT_PEER_BETWEEN_REQUESTS, /* up to the end of the next one's headers */
    BT_PEER_TRANSFERRING,     /* sending a body, or reading a reply */
    BT_PEER_BEING_SERVED,     /* it waits for us, so its clock does not run */
} BtPeerPhase;

/* Restarts the client's timeout. */
void bt_peer_enter(BtPeer *peer, BtPeerPhase phase);
/* Each byte extends the timeout, so a slow connection finishes and a stalled one does not. */
void bt_peer_count_bytes(BtPeer *peer, size_t bytes);
