/* HTTP, with a thread for each connection. A handler sees a request only when its body is all
 * here, and its response is sent only when it has returned, so it never waits for a client. */
#pragma once

#include "base/params.h"
#include "base/spool.h"
#include "server/listener.h"

typedef enum {
    BT_HTTP_OK = 200,
    BT_HTTP_MOVED = 301,
    BT_HTTP_SEE_OTHER = 303,
    BT_HTTP_BAD_REQUEST = 400,
    BT_HTTP_UNAUTHORIZED = 401,
    BT_HTTP_FORBIDDEN = 403,
    BT_HTTP_NOT_FOUND = 404,
    BT_HTTP_METHOD_NOT_ALLOWED = 405,
    BT_HTTP_TOO_LARGE = 413,
    BT_HTTP_INTERNAL_ERROR = 500,
    BT_HTTP_UNAVAILABLE = 503,
} BtHttpStatus;

typedef struct {
    const char *method; /* HEAD comes as GET */
    const char *path;   /* decoded, without the query */
    const BtSpool *body;
    bool is_http_1_0;
    bool secure;             /* it came over TLS */
    gint64 waiting_since_us; /* monotonic; moved on by the time that its body took to come */
    struct MHD_Connection *connection; /* for the functions below only */
} BtRequest;

/* Both give NULL for what is absent or empty, and match names in any case. */
const char *bt_request_header(const BtRequest *request, const char *name);
const char *bt_request_query(const BtRequest *request, const char *name);

/* Whether the client has closed the connection. */
bool bt_request_is_abandoned(const BtRequest *request);

/* Whether a header, even an empty one, matches one of the patterns, which are in lower case. */
bool bt_request_has_header(const BtRequest *request, const char *const *patterns);

/* Every name of the query to its last value, both lent. All must be UTF-8 text. */
GHashTable *bt_request_query_table(const BtRequest *request, GError **error);

typedef enum { BT_QUERY_REFUSE_UNKNOWN, BT_QUERY_SKIP_UNKNOWN } BtQueryRule;

/* Adds the query's values, which must be UTF-8 text, to `params`. */
bool bt_request_read_params(const BtRequest *request, BtParams *params, BtQueryRule rule,
                            GError **error);

/* Starts as an empty 200. */
typedef struct {
    BtHttpStatus status;
    const char *media_type; /* static text */
    BtSpool *body;
    GHashTable *headers; /* static names to owned values */
} BtResponse;

/* Makes `text` the whole body. */
bool bt_response_set_text(BtResponse *response, const char *media_type, const char *text,
                          GError **error);
void bt_response_set_header(BtResponse *response, const char *name, const char *value);

/* Called from many threads at once. */
typedef struct {
    /* Sees a request before its body. Returning false refuses it with `response`. */
    bool (*admit)(void *context, const BtRequest *request, BtResponse *response);
    void (*answer)(void *context, const BtRequest *request, BtResponse *response);
    /* Takes the place of `answer` when the server is full, or the body cannot be kept. */
    void (*refuse)(void *context, const BtRequest *request, const GError *error,
                   BtResponse *response);
    void *context;
} BtHttpHandler;

typedef struct BtHttp BtHttp;

/* `listener` must outlive the result. */
BtHttp *bt_http_start(const BtListener *listener, const BtHttpHandler *handler, GError **error);
/* Takes no more connections, gives the requests under way time to finish, and frees `http`. */
void bt_http_stop(BtHttp *http);
