/* HTTP, with a thread for each connection. A handler sees a request only when its body is all
 * here, and its response is sent only when it has returned, so it never waits for a client. */
#pragma once

#include "server/http_request.h"
#include "server/http_response.h"
#include "server/listener.h"
#include "server/traffic.h"

/* Called from many threads at once. */
typedef struct {
    /* Sees a request before its body. Returning false refuses it with `response`. */
    bool (*admit)(void *context, const BtRequest *request, BtResponse *response);
    void (*answer)(void *context, const BtRequest *request, BtResponse *response);
    /* Takes the place of `answer` when the server is full, or the body cannot be kept. */
    void (*refuse)(void *context, const BtRequest *request, const GError *error,
                   BtResponse *response);
    /* Called for every request once it has ended. */
    void (*record)(const BtTraffic *traffic);
    void *context;
} BtHttpHandler;

typedef struct BtHttp BtHttp;

/* `listener` must outlive the result. */
BtHttp *bt_http_start(const BtListener *listener, const BtHttpHandler *handler, GError **error);
/* Takes no more connections, gives the requests under way time to finish, and frees `http`. */
void bt_http_stop(BtHttp *http);
