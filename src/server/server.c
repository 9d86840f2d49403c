#include "server/server.h"

#include "base/log.h"
#include "base/text.h"
#include "formats/json_write.h"
#include "server/http.h"
#include "server/routes.h"
#include "webhook/worker.h"

#include <malloc.h>

enum { MOST_KEPT_FREE_BYTES = 2 << 20 };

struct BtServer {
    const BtListener *listener;
    BtPool *pool;
    BtHttp *http;
    BtWebhookWorker *webhooks;
    int closed; /* atomic: for bt_access_check_direct */
};

static BtHttpStatus status_of(const GError *error)
{
    if (error->domain != BT_ERROR)
        return BT_HTTP_INTERNAL_ERROR;
    switch ((BtErrorCode)error->code) {
    case BT_ERROR_USAGE:
    case BT_ERROR_INPUT:
        return BT_HTTP_BAD_REQUEST;
    case BT_ERROR_LIMIT:
        return BT_HTTP_TOO_LARGE;
    case BT_ERROR_NOT_FOUND:
        return BT_HTTP_NOT_FOUND;
    case BT_ERROR_UNAUTHENTICATED:
        return BT_HTTP_UNAUTHORIZED;
    case BT_ERROR_DENIED:
        return BT_HTTP_FORBIDDEN;
    case BT_ERROR_UNAVAILABLE:
        return BT_HTTP_UNAVAILABLE;
    }
    return BT_HTTP_INTERNAL_ERROR;
}

static void refuse_in_json(BtResponse *response, const char *message)
{
    g_autoptr(GString) json = g_string_new(NULL);
    BtJsonWriter *object = bt_json_begin_object(json);

    bt_json_put(object, "error", bt_text(message));
    g_string_append_c(bt_json_end(object), '\n');
    bt_response_set_text(response, BT_MEDIA_JSON, json->str, NULL);
}

static void refuse_with(BtHttpStatus status, const BtRequest *request, const char *message,
                        BtResponse *response)
{
    const BtRoute *route = bt_route_find(request->path);

    response->status = status;
    /* Basic makes CTest send the password in its URL, but would make a browser ask for one. */
    if (status == BT_HTTP_UNAUTHORIZED)
        bt_response_set_header(response, "WWW-Authenticate",
                               route && route->access == BT_STORE_WRITE &&
                                       route != &bt_route_decisions
                                   ? "Basic realm=\"buildtrend\""
                                   : "Bearer realm=\"buildtrend\"");
    (route && route->refuse ? route->refuse : refuse_in_json)(response, message);
    /* Older CTests do not show the reply, so the log is the only place to learn the cause. */
    if (status >= BT_HTTP_INTERNAL_ERROR || (route && route->access == BT_STORE_WRITE))
        bt_warn("%s %s: %d: %s", request->method, request->path, status, message);
}

static void refuse(void *context G_GNUC_UNUSED, const BtRequest *request, const GError *error,
                   BtResponse *response)
{
    refuse_with(status_of(error), request, error->message, response);
}

static void refuse_method(const BtRoute *route, const BtRequest *request, BtResponse *response)
{
    g_autofree char *methods = g_strjoinv(", ", (char **)route->methods);
    g_autofree char *allowed =
        g_strconcat(methods, g_strv_contains(route->methods, "GET") ? ", HEAD" : "", NULL);
    g_autofree char *message =
        g_strdup_printf("%s does not take %s; use %s", request->path, request->method, methods);

    bt_response_set_header(response, "Allow", allowed);
    refuse_with(BT_HTTP_METHOD_NOT_ALLOWED, request, message, response);
}

static bool is_upload(const BtRoute *route, const BtRequest *request)
{
    return route->access == BT_STORE_WRITE ||
           (route->takes_upload && bt_equal(request->method, "POST"));
}

static bool check_access(const BtServer *server, const BtRoute *route, const BtRequest *request,
                         BtCaller *caller, GError **error)
{
    if (route->access == BT_STORE_READ && is_upload(route, request))
        return bt_access_check_upload(server->pool, server->listener, request, caller, error);
    return bt_access_check(server->pool, server->listener, request, route->access, caller, error);
}

static bool admit(void *context, const BtRequest *request, BtResponse *response)
{
    BtServer *server = context;
    const BtRoute *route = bt_route_find(request->path);
    g_auto(BtCaller) caller = {0};
    g_autoptr(GError) error = NULL;

    if (!bt_access_check_direct(server->pool, server->listener, request, &server->closed, &error)) {
        refuse(context, request, error, response);
        return false;
    }
    if (route && !g_strv_contains(route->methods, request->method)) {
        refuse_method(route, request, response);
        return false;
    }
    if (!route)
        bt_fail(&error, BT_ERROR_NOT_FOUND, "there is nothing at %s; GET / lists the routes",
                request->path);
    else if (!is_upload(route, request) || check_access(server, route, request, &caller, &error))
        return true;
    refuse(context, request, error, response);
    return false;
}

static bool handle_query(BtQuery *query, void *context, GError **error)
{
    BtCall *call = context;

    call->query = query;
    return bt_route_find(call->request->path)->handle(call, error);
}

/* A submission that has arrived whole is stored, however long it takes and whoever waits for it. */
static bool handle(const BtRoute *route, BtCall *call, GError **error)
{
    return route->access == BT_STORE_WRITE || route->writes_sessions
               ? route->handle(call, error)
               : bt_query_run(call->pool, call->request, call->response, handle_query, call, error);
}

static void answer(void *context, const BtRequest *request, BtResponse *response)
{
    const BtServer *server = context;
    const BtRoute *route = bt_route_find(request->path);
    g_auto(BtCaller) caller = {0};
    BtCall call = {
        .request = request,
        .response = response,
        .pool = server->pool,
        .listener = server->listener,
        .caller = &caller,
        .routes = bt_routes,
    };
    g_autoptr(GError) error = NULL;

    /* A writer is checked again, since a token may be revoked while a body is on its way. */
    if (!check_access(server, route, request, &caller, &error) || !handle(route, &call, &error))
        refuse(context, request, error, response);
    if (caller.token)
        bt_response_set_header(response, "Cache-Control", "no-store");
}

static void record(const BtTraffic *traffic)
{
    const BtRoute *route = bt_route_find(traffic->path);

    bt_traffic_record(traffic, route ? route->pattern : "none");
}

BtServer *bt_server_start(const BtListener *listener, const char *location, GError **error)
{
    BtServer *server = g_new0(BtServer, 1);
    const BtHttpHandler handler = {admit, answer, refuse, record, server};

#ifdef __GLIBC__
    /* Else each thread's heap stays as large as its largest request has made it. */
    mallopt(M_TRIM_THRESHOLD, MOST_KEPT_FREE_BYTES);
    mallopt(M_MMAP_THRESHOLD, MOST_KEPT_FREE_BYTES / 2);
#endif
    server->listener = listener;
    server->pool = bt_pool_new(location, error);
    if (server->pool)
        server->webhooks = bt_webhook_worker_start(location, error);
    if (server->webhooks)
        server->http = bt_http_start(listener, &handler, error);
    if (!server->http)
        g_clear_pointer(&server, bt_server_stop);
    return server;
}

void bt_server_stop(BtServer *server)
{
    g_clear_pointer(&server->http, bt_http_stop);
    g_clear_pointer(&server->webhooks, bt_webhook_worker_stop);
    g_clear_pointer(&server->pool, bt_pool_free);
    g_free(server);
}
