/* The front page, the health check and the metrics. */
#include "base/text.h"
#include "pages/web.h"
#include "server/metrics.h"
#include "server/route.h"
#include "server/web.h"
#include "views/views.h"

#include <string.h>

static bool get_health(const BtCall *call, GError **error)
{
    return bt_pool_ping(call->pool, call->request->waiting_since_us, error) &&
           bt_response_set_text(call->response, BT_MEDIA_TEXT, "ok\n", error);
}

const BtRoute bt_route_health = {
    .pattern = "/healthz",
    .methods = BT_CHOICES("GET"),
    .access = BT_STORE_READ,
    .shown = "/healthz",
    .summary = "Say whether the store can be written to",
    .handle = get_health,
};

static bool get_metrics(const BtCall *call, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    bt_metrics_append(text);
    return bt_response_set_text(call->response, "text/plain; version=0.0.4; charset=utf-8",
                                text->str, error);
}

const BtRoute bt_route_metrics = {
    .pattern = "/metrics",
    .methods = BT_CHOICES("GET"),
    .access = BT_STORE_READ,
    .shown = "/metrics",
    .summary = "Give the server's metrics, for Prometheus",
    .handle = get_metrics,
};

/* The address that the client used, which may not be the one that we listen on. */
static void append_own_url(GString *out, const BtCall *call)
{
    const char *host = bt_request_header(call->request, "Host");

    if (host)
        g_string_append(out, call->request->secure ? "https://" : "http://");
    bt_append_printable(out, bt_or(host, call->listener->url));
}

/* A browser gets the web UI, or if that was not built the same text as others. */
static bool show_front(const BtCall *call, const char *text, GError **error)
{
    bt_response_set_header(call->response, "Vary", "Accept");
    if (!strstr(bt_or(bt_request_header(call->request, "Accept"), ""), "text/html"))
        return bt_response_set_text(call->response, BT_MEDIA_TEXT, text, error);

    if (bt_web_is_built())
        return bt_call_send_web_file(call, "index.html", error);

    g_autoptr(GString) body = g_string_new(NULL);
    g_string_printf(body,
                    "<p>This buildtrend was built without its web UI, which needs npm. "
                    "<a href=\"signin\">Sign %s</a></p>\n<pre>",
                    call->caller->token ? "out" : "in");
    bt_append_html(body, text);
    g_string_append(body, "</pre>\n");
    return bt_response_set_page(call->response, "buildtrend", body->str, error);
}

static bool get_front(const BtCall *call, GError **error)
{
    g_autoptr(GString) page = g_string_new("buildtrend " BT_VERSION "\n\n");

    g_string_append(page, "To submit from CTest, put this in CTestConfig.cmake or in the "
                          "dashboard script:\n\n  set(CTEST_SUBMIT_URL \"");
    append_own_url(page, call);
    g_string_append(page, "/submit.php?project=MyProject\")\n\n"
                          "For the time of every command, run CTest 4.3 or newer with:\n\n"
                          "  export CTEST_USE_INSTRUMENTATION=1 "
                          "CTEST_USE_VERBOSE_INSTRUMENTATION=1\n\nRoutes:\n\n");
    for (const BtRoute *const *route = call->routes; *route; route++) {
        g_autofree char *methods = g_strjoinv(", ", (char **)(*route)->methods);
        g_string_append_printf(page, "  %-17s %-14s %s\n", methods, (*route)->shown,
                               (*route)->summary);
    }
    g_string_append(page, "\nViews, as JSON, or with ?format=csv, jsonl, markdown or table:\n\n");
    for (const BtView *const *view = bt_views; *view; view++)
        g_string_append_printf(page, "  /api/%-10s %s\n", (*view)->name, (*view)->summary);
    return show_front(call, page->str, error);
}

const BtRoute bt_route_front = {
    .pattern = "/",
    .methods = BT_CHOICES("GET"),
    .access = BT_STORE_READ,
    .shown = "/",
    .summary = "Show the web UI to a browser, else this page",
    .handle = get_front,
};
