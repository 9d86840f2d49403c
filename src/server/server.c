#include "server/server.h"

#include "base/log.h"
#include "base/text.h"
#include "server/route.h"

struct BtServer {
    const BtListener *listener;
    BtPool *pool;
    BtHttp *http;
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
    case BT_ERROR_DENIED:
        return BT_HTTP_FORBIDDEN;
    case BT_ERROR_UNAVAILABLE:
        return BT_HTTP_UNAVAILABLE;
    }
    return BT_HTTP_INTERNAL_ERROR;
}

static void refuse_in_json(BtResponse *response, const char *message)
{
    g_autoptr(GString) json = g_string_new("{\"error\":");

    bt_append_json_string(json, message);
    g_string_append(json, "}\n");
    bt_response_set_text(response, BT_MEDIA_JSON, json->str, NULL);
}

static void refuse_with(BtHttpStatus status, const BtRequest *request, const char *message,
                        BtResponse *response)
{
    const BtRoute *route = bt_route_find(request->path);

    response->status = status;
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

static bool may_write(const BtServer *server, const BtRequest *request, GError **error)
{
    if (!server->listener->loopback)
        return bt_fail(error, BT_ERROR_DENIED,
                       "this server is read-only, since it does not listen on a loopback address");
    /* Any site that the user visits could otherwise have the browser post to loopback. */
    if (bt_request_header(request, "Origin"))
        return bt_fail(error, BT_ERROR_DENIED, "a web page may not write to this server");
    return true;
}

static bool admit(void *context, const BtRequest *request, BtResponse *response)
{
    const BtRoute *route = bt_route_find(request->path);
    g_autoptr(GError) error = NULL;

    if (route && !g_strv_contains(route->methods, request->method)) {
        refuse_method(route, request, response);
        return false;
    }
    if (!route)
        bt_fail(&error, BT_ERROR_NOT_FOUND, "there is nothing at %s; GET / lists the routes",
                request->path);
    else if (route->access == BT_STORE_READ || may_write(context, request, &error))
        return true;
    refuse(context, request, error, response);
    return false;
}

static void answer(void *context, const BtRequest *request, BtResponse *response)
{
    const BtServer *server = context;
    const BtCall call = {
        .request = request,
        .response = response,
        .pool = server->pool,
        .listener = server->listener,
    };
    g_autoptr(GError) error = NULL;

    if (!bt_route_find(request->path)->handle(&call, &error))
        refuse(context, request, error, response);
}

BtServer *bt_server_start(const BtListener *listener, const char *location, GError **error)
{
    BtServer *server = g_new0(BtServer, 1);
    const BtHttpHandler handler = {admit, answer, refuse, server};

    server->listener = listener;
    server->pool = bt_pool_new(location, error);
    if (server->pool)
        server->http = bt_http_start(listener, &handler, error);
    if (!server->http)
        g_clear_pointer(&server, bt_server_stop);
    return server;
}

void bt_server_stop(BtServer *server)
{
    g_clear_pointer(&server->http, bt_http_stop);
    g_clear_pointer(&server->pool, bt_pool_free);
    g_free(server);
}
