#include "server/http.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "server/peers.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define RETRY_AFTER_SECONDS "5"
#define TLS_VERSIONS "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

enum {
    SPARE_CONNECTIONS = 256, /* past the limit, accepted only to send them an error */
    STORE_DESCRIPTORS = 100,
    CONNECTION_BUFFER_BYTES = 128 << 10, /* also bounds a request's line and headers */
    SEND_BLOCK_BYTES = 64 << 10,
    /* A client that is still sending when the connection closes may never see why, so this much of
     * a refused body is read and dropped. */
    MAX_DROPPED_BYTES = 64 << 20,
};

struct BtHttp {
    struct MHD_Daemon *daemon;
    BtHttpHandler handler;
    BtPeers *peers;
    bool secure;
    int stopping; /* atomic */
};

/* One request, from its headers to the last byte of its response. */
typedef struct {
    BtRequest request;
    BtResponse response;
    BtSpool *received; /* NULL once the request is refused */
    BtPeer *peer;
    int64_t droppable_bytes; /* how much more of a refused body will be read */
    gint64 start_us, admitted_us;
    BtTraffic traffic;
    char *method, *path; /* copies: the library's do not outlast every failure */
} Exchange;

static ssize_t read_body(void *context, uint64_t offset, char *into, size_t size)
{
    Exchange *exchange = context;
    g_autoptr(GError) error = NULL;
    gssize count = bt_spool_read(exchange->response.body, (int64_t)offset, into, size, &error);

    if (error)
        bt_warn("%s", error->message);
    if (count <= 0)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    exchange->traffic.sent_bytes = (int64_t)offset + count;
    bt_peer_count_bytes(exchange->peer, (size_t)count);
    return count;
}

static void add_header(void *name, void *value, void *reply)
{
    MHD_add_response_header(reply, name, value);
}

static enum MHD_Result send_response(BtHttp *http, Exchange *exchange)
{
    BtResponse *response = &exchange->response;
    struct MHD_Response *reply = MHD_create_response_from_callback(
        (uint64_t)bt_spool_size(response->body), SEND_BLOCK_BYTES, read_body, exchange, NULL);

    if (!reply)
        return MHD_NO;
    bt_peer_enter(exchange->peer, BT_PEER_TRANSFERRING);
    exchange->traffic.status = (int)response->status;
    bt_response_set_header(response, "X-Content-Type-Options", "nosniff");
    if (response->media_type)
        bt_response_set_header(response, "Content-Type", response->media_type);
    if (response->status == BT_HTTP_UNAVAILABLE)
        bt_response_set_header(response, "Retry-After", RETRY_AFTER_SECONDS);
    if (response->status == BT_HTTP_UNAVAILABLE || g_atomic_int_get(&http->stopping))
        bt_response_set_header(response, "Connection", "close");
    g_hash_table_foreach(response->headers, add_header, reply);

    enum MHD_Result result =
        MHD_queue_response(exchange->request.connection, response->status, reply);
    MHD_destroy_response(reply);
    return result;
}

static bool check_body_size(int64_t bytes, GError **error)
{
    if (bytes <= bt_limits.body_bytes)
        return true;

    g_autoptr(GString) limit = g_string_new(NULL);
    bt_append_bytes(limit, (double)bt_limits.body_bytes);
    return bt_fail(error, BT_ERROR_LIMIT, "the request's body is larger than the limit of %s",
                   limit->str);
}

static bool check_connection_limit(BtPeer *peer, GError **error)
{
    return bt_peer_claim_slot(peer) ||
           bt_fail(error, BT_ERROR_UNAVAILABLE,
                   "the server is at its limit of %" PRId64 " connections; try again",
                   bt_limits.connections);
}

static Exchange *exchange_new(const BtHttp *http, struct MHD_Connection *connection,
                              const char *method, const char *path)
{
    Exchange *exchange = g_new0(Exchange, 1);

    exchange->peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exchange->droppable_bytes = MAX_DROPPED_BYTES;
    exchange->start_us = g_get_monotonic_time();
    exchange->traffic = (BtTraffic){
        .address =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        .method = exchange->method = g_strdup(method),
        .path = exchange->path = g_strdup(path),
    };
    exchange->request = (BtRequest){
        .method = bt_equal(method, "HEAD") ? "GET" : method,
        .path = path,
        .secure = http->secure,
        .waiting_since_us = exchange->start_us,
        .connection = connection,
    };
    exchange->response = (BtResponse){
        .status = BT_HTTP_OK,
        .body = bt_spool_new(),
        .headers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    return exchange;
}

static enum MHD_Result take_headers(BtHttp *http, Exchange *exchange)
{
    const BtHttpHandler *handler = &http->handler;
    const BtRequest *request = &exchange->request;
    const char *length = bt_request_header(request, "Content-Length");
    g_autoptr(GError) error = NULL;
    int64_t announced = 0;

    bt_peer_enter(exchange->peer, BT_PEER_BEING_SERVED);
    if (length && !bt_parse_int(length, &announced))
        announced = INT64_MAX;
    if (!check_body_size(announced, &error) || !check_connection_limit(exchange->peer, &error))
        handler->refuse(handler->context, request, error, &exchange->response);
    else if (handler->admit(handler->context, request, &exchange->response))
        exchange->received = bt_spool_new();
    exchange->admitted_us = g_get_monotonic_time();
    bt_peer_enter(exchange->peer, BT_PEER_TRANSFERRING);

    bool skip_body = !exchange->received &&
                     (bt_request_header(request, "Expect") || announced > MAX_DROPPED_BYTES);
    return skip_body ? send_response(http, exchange) : MHD_YES;
}

static enum MHD_Result take_body(BtHttp *http, Exchange *exchange, const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;

    exchange->traffic.received_bytes += (int64_t)size;
    bt_peer_count_bytes(exchange->peer, size);
    if (!exchange->received) {
        exchange->droppable_bytes -= (int64_t)size;
        return exchange->droppable_bytes >= 0 ? MHD_YES : MHD_NO;
    }
    if (!check_body_size(bt_spool_size(exchange->received) + (int64_t)size, &error) ||
        !bt_spool_write(exchange->received, bytes, size, &error)) {
        g_clear_pointer(&exchange->received, bt_spool_free);
        if (error->code == BT_ERROR_UNAVAILABLE) /* our fault, so the client must learn of it */
            exchange->droppable_bytes = bt_limits.body_bytes;
        http->handler.refuse(http->handler.context, &exchange->request, error, &exchange->response);
    }
    return MHD_YES;
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *bytes, size_t *unread, void **state)
{
    BtHttp *http = context;
    Exchange *exchange = *state;
    size_t size = *unread;

    if (!exchange) {
        *state = exchange = exchange_new(http, connection, method, path);
        exchange->request.is_http_1_0 = bt_equal(version, MHD_HTTP_VERSION_1_0);
        return take_headers(http, *state);
    }
    *unread = 0;
    if (size > 0)
        return take_body(http, exchange, bytes, size);
    if (exchange->received) {
        bt_peer_enter(exchange->peer, BT_PEER_BEING_SERVED);
        exchange->request.body = exchange->received;
        exchange->request.waiting_since_us += g_get_monotonic_time() - exchange->admitted_us;
        http->handler.answer(http->handler.context, &exchange->request, &exchange->response);
        g_clear_pointer(&exchange->received, bt_spool_free);
    }
    return send_response(http, exchange);
}

static void on_completed(void *context, struct MHD_Connection *connection G_GNUC_UNUSED,
                         void **state, enum MHD_RequestTerminationCode why)
{
    const BtHttp *http = context;
    Exchange *exchange = g_steal_pointer(state);

    if (!exchange)
        return;
    if (why != MHD_REQUEST_TERMINATED_COMPLETED_OK)
        exchange->traffic.status = BT_STATUS_CUT_OFF;
    exchange->traffic.seconds = (double)(g_get_monotonic_time() - exchange->start_us) / 1e6;
    http->handler.record(&exchange->traffic);
    bt_peer_enter(exchange->peer, BT_PEER_BETWEEN_REQUESTS);
    g_clear_pointer(&exchange->received, bt_spool_free);
    bt_spool_free(exchange->response.body);
    g_hash_table_unref(exchange->response.headers);
    g_free(exchange->method);
    g_free(exchange->path);
    g_free(exchange);
}

static void on_connection(void *peers, struct MHD_Connection *connection, void **peer,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *peer = bt_peer_new(
            peers,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        g_clear_pointer(peer, bt_peer_free);
}

/* A connection takes a socket and a temporary file, which soon passes the usual soft limit. */
static void reserve_descriptors(void)
{
    rlim_t wanted = 2 * (rlim_t)bt_limits.connections + SPARE_CONNECTIONS + STORE_DESCRIPTORS;
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    files.rlim_cur = files.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur < wanted)
        bt_warn("%" PRId64 " connections may need %ju open files; raise 'ulimit -n'",
                bt_limits.connections, (uintmax_t)wanted);
}

static struct MHD_Daemon *start_daemon(BtHttp *http, const BtListener *listener)
{
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->fd},
        {MHD_OPTION_CONNECTION_LIMIT, bt_limits.connections + SPARE_CONNECTIONS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, http->peers},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, http},
        /* Without TLS the list ends here. */
        {http->secure ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, listener->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, listener->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_VERSIONS},
        {MHD_OPTION_END},
    };

    return MHD_start_daemon(flags | (http->secure ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request,
                            http, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

BtHttp *bt_http_start(const BtListener *listener, const BtHttpHandler *handler, GError **error)
{
    g_autofree BtHttp *http = g_new(BtHttp, 1);

    *http = (BtHttp){
        .handler = *handler,
        .peers = bt_peers_new(error),
        .secure = listener->certificate != NULL,
    };
    if (!http->peers)
        return NULL;
    reserve_descriptors();
    http->daemon = start_daemon(http, listener);
    if (http->daemon)
        return g_steal_pointer(&http);
    if (!http->secure)
        bt_fail_errno(error, "cannot serve %s", listener->url);
    else if (MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES)
        bt_fail(error, BT_ERROR_UNAVAILABLE, "this libmicrohttpd was built without TLS");
    else
        bt_fail(error, BT_ERROR_INPUT,
                "cannot serve %s: the key must be the certificate's own, and have no passphrase",
                listener->url);
    bt_peers_free(http->peers);
    return NULL;
}

void bt_http_stop(BtHttp *http)
{
    g_atomic_int_set(&http->stopping, true);
    /* The socket must stay open until the daemon has gone; shut down, it refuses new clients. */
    shutdown(MHD_quiesce_daemon(http->daemon), SHUT_RDWR);
    bt_peers_drain(http->peers);
    MHD_stop_daemon(http->daemon);
    bt_peers_free(http->peers);
    g_free(http);
}
