/* The home of libmicrohttpd. */
#include "server/http.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"

#include <microhttpd.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MAX_CONNECTIONS = 400, /* each may also hold a temporary file, and 1024 descriptors are usual */
    IDLE_SECONDS = 120,
    STOP_GRACE_SECONDS = 30,
    CONNECTION_BUFFER_BYTES = 128 << 10, /* also bounds a request's line and headers */
    SEND_BLOCK_BYTES = 64 << 10,
    /* A client that is still sending when the connection closes may never see why, so this much of
     * a refused body is read and dropped. */
    MAX_DROPPED_BYTES = 64 << 20,
};

struct BtHttp {
    struct MHD_Daemon *daemon;
    BtHttpHandler handler;
    GMutex lock;
    GCond finished;
    int under_way;
    int stopping; /* atomic */
};

/* One request, from its headers to the last byte of its response. */
typedef struct {
    BtRequest request;
    BtResponse response;
    BtSpool *received; /* NULL once the request is refused */
    int64_t dropped_bytes;
} Exchange;

const char *bt_request_header(const BtRequest *request, const char *name)
{
    return bt_nonempty(MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name));
}

const char *bt_request_query(const BtRequest *request, const char *name)
{
    return bt_nonempty(
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name));
}

typedef struct {
    BtParams *params;
    BtQueryRule rule;
    GError **error;
    bool ok;
} QueryReader;

static enum MHD_Result read_param(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                  const char *name, size_t name_size, const char *value,
                                  size_t value_size)
{
    QueryReader *reader = context;

    if (name_size == 0 ||
        (reader->rule == BT_QUERY_SKIP_UNKNOWN && !bt_params_find(reader->params, name, NULL)))
        return MHD_YES;
    if (value && !g_utf8_validate(value, (gssize)value_size, NULL))
        reader->ok = bt_fail(reader->error, BT_ERROR_USAGE, "%s is not text in UTF-8", name);
    else
        reader->ok = bt_params_add(reader->params, name, value, reader->error);
    return reader->ok ? MHD_YES : MHD_NO;
}

bool bt_request_read_params(const BtRequest *request, BtParams *params, BtQueryRule rule,
                            GError **error)
{
    QueryReader reader = {.params = params, .rule = rule, .error = error, .ok = true};

    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, read_param, &reader);
    return reader.ok;
}

/* Frees the table and leaves NULL in its place at the first pair that is not text. */
static enum MHD_Result add_pair(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                const char *name, size_t name_size, const char *value,
                                size_t value_size)
{
    GHashTable **table = context;

    if (g_utf8_validate(name, (gssize)name_size, NULL) &&
        (!value || g_utf8_validate(value, (gssize)value_size, NULL)))
        g_hash_table_insert(*table, (char *)name, (char *)(value ? value : ""));
    else
        g_clear_pointer(table, g_hash_table_unref);
    return *table ? MHD_YES : MHD_NO;
}

GHashTable *bt_request_query_table(const BtRequest *request, GError **error)
{
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);

    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, add_pair, &table);
    if (!table)
        bt_fail(error, BT_ERROR_USAGE, "the query is not text in UTF-8");
    return table;
}

bool bt_response_set_text(BtResponse *response, const char *media_type, const char *text,
                          GError **error)
{
    bt_spool_free(response->body);
    response->body = bt_spool_new();
    response->media_type = media_type;
    return bt_spool_write(response->body, text, strlen(text), error);
}

void bt_response_set_header(BtResponse *response, const char *name, const char *value)
{
    g_hash_table_insert(response->headers, (char *)name, g_strdup(value));
}

static ssize_t read_body(void *spool, uint64_t offset, char *into, size_t size)
{
    g_autoptr(GError) error = NULL;
    gssize count = bt_spool_read(spool, (int64_t)offset, into, size, &error);

    if (error)
        bt_warn("%s", error->message);
    return count > 0 ? count : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void free_body(void *spool)
{
    bt_spool_free(spool);
}

static void add_header(void *name, void *value, void *reply)
{
    MHD_add_response_header(reply, name, value);
}

static enum MHD_Result send_response(BtHttp *http, Exchange *exchange)
{
    BtResponse *response = &exchange->response;
    struct MHD_Response *reply =
        MHD_create_response_from_callback((uint64_t)bt_spool_size(response->body), SEND_BLOCK_BYTES,
                                          read_body, response->body, free_body);

    if (!reply)
        return MHD_NO;
    response->body = NULL;
    bt_response_set_header(response, "X-Content-Type-Options", "nosniff");
    if (response->media_type)
        bt_response_set_header(response, "Content-Type", response->media_type);
    if (g_atomic_int_get(&http->stopping))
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

static void count_under_way(BtHttp *http, int change)
{
    g_mutex_lock(&http->lock);
    http->under_way += change;
    g_cond_signal(&http->finished);
    g_mutex_unlock(&http->lock);
}

static Exchange *exchange_new(struct MHD_Connection *connection, const char *method,
                              const char *path)
{
    Exchange *exchange = g_new0(Exchange, 1);

    exchange->request = (BtRequest){
        .method = bt_equal(method, "HEAD") ? "GET" : method,
        .path = path,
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

    if (length && !bt_parse_int(length, &announced))
        announced = INT64_MAX;
    if (!check_body_size(announced, &error))
        handler->refuse(handler->context, request, error, &exchange->response);
    else if (handler->admit(handler->context, request, &exchange->response))
        exchange->received = bt_spool_new();

    bool skip_body = !exchange->received &&
                     (bt_request_header(request, "Expect") || announced > MAX_DROPPED_BYTES);
    return skip_body ? send_response(http, exchange) : MHD_YES;
}

static enum MHD_Result take_body(BtHttp *http, Exchange *exchange, const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;

    if (!exchange->received) {
        exchange->dropped_bytes += (int64_t)size;
        return exchange->dropped_bytes <= MAX_DROPPED_BYTES ? MHD_YES : MHD_NO;
    }
    if (!check_body_size(bt_spool_size(exchange->received) + (int64_t)size, &error) ||
        !bt_spool_write(exchange->received, bytes, size, &error)) {
        g_clear_pointer(&exchange->received, bt_spool_free);
        http->handler.refuse(http->handler.context, &exchange->request, error, &exchange->response);
    }
    return MHD_YES;
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *bytes,
                                  size_t *unread, void **state)
{
    BtHttp *http = context;
    Exchange *exchange = *state;
    size_t size = *unread;

    if (!exchange) {
        count_under_way(http, 1);
        *state = exchange_new(connection, method, path);
        return take_headers(http, *state);
    }
    *unread = 0;
    if (size > 0)
        return take_body(http, exchange, bytes, size);
    if (exchange->received) {
        exchange->request.body = exchange->received;
        http->handler.answer(http->handler.context, &exchange->request, &exchange->response);
        g_clear_pointer(&exchange->received, bt_spool_free);
    }
    return send_response(http, exchange);
}

static void on_completed(void *context, struct MHD_Connection *connection G_GNUC_UNUSED,
                         void **state, enum MHD_RequestTerminationCode why G_GNUC_UNUSED)
{
    Exchange *exchange = g_steal_pointer(state);

    if (!exchange)
        return;
    g_clear_pointer(&exchange->received, bt_spool_free);
    g_clear_pointer(&exchange->response.body, bt_spool_free);
    g_hash_table_unref(exchange->response.headers);
    g_free(exchange);
    count_under_way(context, -1);
}

static void http_free(BtHttp *http)
{
    g_cond_clear(&http->finished);
    g_mutex_clear(&http->lock);
    g_free(http);
}

BtHttp *bt_http_start(const BtListener *listener, const BtHttpHandler *handler, GError **error)
{
    BtHttp *http = g_new0(BtHttp, 1);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->fd},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, http},
        {MHD_OPTION_END},
    };

    http->handler = *handler;
    g_mutex_init(&http->lock);
    g_cond_init(&http->finished);
    http->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, http, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (http->daemon)
        return http;
    bt_fail_errno(error, "cannot serve %s", listener->url);
    http_free(http);
    return NULL;
}

void bt_http_stop(BtHttp *http)
{
    gint64 deadline_us = g_get_monotonic_time() + STOP_GRACE_SECONDS * G_TIME_SPAN_SECOND;

    g_atomic_int_set(&http->stopping, true);
    /* The socket must stay open until the daemon has gone; shut down, it refuses new clients. */
    shutdown(MHD_quiesce_daemon(http->daemon), SHUT_RDWR);

    g_mutex_lock(&http->lock);
    while (http->under_way > 0 && g_cond_wait_until(&http->finished, &http->lock, deadline_us))
        continue;
    if (http->under_way > 0)
        bt_warn("cutting off requests that are still under way: %d", http->under_way);
    g_mutex_unlock(&http->lock);

    MHD_stop_daemon(http->daemon);
    http_free(http);
}
