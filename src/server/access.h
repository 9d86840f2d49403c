/* Who a request comes from, and what they may do. Permissions are not cached between requests. */
#pragma once

#include "server/http_request.h"
#include "server/listener.h"
#include "server/pool.h"
#include "store/tokens.h"

#define BT_SESSION_COOKIE "buildtrend_session"

typedef struct {
    BtToken *token; /* valid, or NULL */
    BtScope scope;
} BtCaller;

void bt_caller_clear(BtCaller *caller);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtCaller, bt_caller_clear)

/* Fails if the server has no token, and the request is not a direct one to a loopback name.
 * `*closed` starts as 0 and remembers that there are tokens, so that /metrics needs no store. */
bool bt_access_check_direct(BtPool *pool, const BtListener *listener, const BtRequest *request,
                            int *closed, GError **error);

/* Fills in a zeroed `caller`, or fails if the request may not have `access`. It needs no body. */
bool bt_access_check(BtPool *pool, const BtListener *listener, const BtRequest *request,
                     BtStoreAccess access, BtCaller *caller, GError **error);

/* The same for an upload that is not stored. It needs a token where writing does, but of any role.
 */
bool bt_access_check_upload(BtPool *pool, const BtListener *listener, const BtRequest *request,
                            BtCaller *caller, GError **error);

/* The valid token that has this secret. */
BtToken *bt_access_find_token(BtStore *store, const char *secret, GError **error);
/* The bearer token or the password of Basic, or NULL. */
char *bt_access_sent_secret(const BtRequest *request);
/* The value of the session's cookie, or NULL. */
char *bt_access_sent_session(const BtRequest *request);
/* Fails if a browser sent the request for a page that is not this server's. */
bool bt_access_check_same_origin(const BtRequest *request, GError **error);
