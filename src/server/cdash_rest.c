/* The routes of CDash's REST API. Like CDash itself, they may lie under any prefix. */
#include "cdash/rest/rest.h"
#include "server/route.h"

static bool respond(const BtCall *call, BtRestEndpoint endpoint, BtRestWriter write, GError **error)
{
    g_autoptr(GHashTable) query = bt_request_query_table(call->request, error);
    g_autoptr(BtLease) lease = query ? bt_call_lease(call, BT_STORE_READ, error) : NULL;
    g_autoptr(json_t) answer = lease ? endpoint(lease->store, query, error) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);

    if (!answer)
        return false;
    write(text, answer);
    return bt_response_set_text(call->response,
                                write == bt_rest_write_json ? BT_MEDIA_JSON : BT_MEDIA_HTML,
                                text->str, error);
}

static bool respond_with_tests(const BtCall *call, const BtRestTestsWriter *writer, GError **error)
{
    g_autoptr(GHashTable) query = bt_request_query_table(call->request, error);
    g_autoptr(BtLease) lease = query ? bt_call_lease(call, BT_STORE_READ, error) : NULL;

    call->response->media_type = writer == &bt_rest_tests_as_json ? BT_MEDIA_JSON : BT_MEDIA_HTML;
    return lease && bt_rest_query_tests(lease->store, query, writer, call->response->body, error);
}

#define ROUTE(name, path, purpose, responder, ...)                                                 \
    static bool get_##name(const BtCall *call, GError **error)                                     \
    {                                                                                              \
        return responder(call, __VA_ARGS__, error);                                                \
    }                                                                                              \
    const BtRoute bt_route_cdash_##name = {                                                        \
        .pattern = "*" path,                                                                       \
        .methods = BT_CHOICES("GET"),                                                              \
        .access = BT_STORE_READ,                                                                   \
        .shown = (path),                                                                           \
        .summary = (purpose),                                                                      \
        .handle = get_##name,                                                                      \
        .refuse = bt_refuse_as_cdash,                                                              \
    }

ROUTE(index, "/api/v1/index.php", "List a day's builds, as CDash does", respond, bt_rest_index,
      bt_rest_write_json);
ROUTE(tests, "/api/v1/queryTests.php", "List a day's tests, as CDash does", respond_with_tests,
      &bt_rest_tests_as_json);
ROUTE(summary, "/api/v1/buildSummary.php", "Give a build's totals and configure log", respond,
      bt_rest_build_summary, bt_rest_write_json);
ROUTE(previous, "/api/v1/getPreviousBuilds.php", "List a build and those before it", respond,
      bt_rest_previous_builds, bt_rest_write_json);
ROUTE(graph, "/api/v1/testGraph.php", "Give a test's history", respond, bt_rest_test_graph,
      bt_rest_write_json);
ROUTE(index_page, "/index.php", "Show a day's builds as a page", respond, bt_rest_index,
      bt_rest_write_index_page);
ROUTE(tests_page, "/queryTests.php", "Show a day's tests as a page", respond_with_tests,
      &bt_rest_tests_as_page);
