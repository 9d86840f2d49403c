/* The routes of CDash's REST API. Like CDash itself, they may lie under any prefix. */
#include "cdash/rest/rest.h"
#include "server/route.h"

static bool respond(const BtCall *call, BtRestEndpoint endpoint, GError **error)
{
    g_autoptr(GHashTable) query = bt_request_query_table(call->request, error);
    g_autoptr(BtLease) lease = query ? bt_call_lease(call, BT_STORE_READ, error) : NULL;
    g_autoptr(json_t) answer = lease ? endpoint(lease->store, query, error) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);

    if (!answer)
        return false;
    bt_rest_write_json(text, answer, query);
    return bt_response_set_text(call->response, BT_MEDIA_JSON, text->str, error);
}

static bool respond_with_tests(const BtCall *call, GError **error)
{
    g_autoptr(GHashTable) query = bt_request_query_table(call->request, error);
    g_autoptr(BtLease) lease = query ? bt_call_lease(call, BT_STORE_READ, error) : NULL;

    call->response->media_type = BT_MEDIA_JSON;
    return lease && bt_rest_query_tests(lease->store, query, call->response->body, error);
}

#define ROUTE(name, path, purpose, answer)                                                         \
    static bool get_##name(const BtCall *call, GError **error)                                     \
    {                                                                                              \
        return answer;                                                                             \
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

ROUTE(index, "/api/v1/index.php", "List a day's builds, as CDash does",
      respond(call, bt_rest_index, error));
ROUTE(tests, "/api/v1/queryTests.php", "List a day's tests, as CDash does",
      respond_with_tests(call, error));
ROUTE(summary, "/api/v1/buildSummary.php", "Give a build's totals and configure log",
      respond(call, bt_rest_build_summary, error));
ROUTE(previous, "/api/v1/getPreviousBuilds.php", "List a build and those before it",
      respond(call, bt_rest_previous_builds, error));
ROUTE(graph, "/api/v1/testGraph.php", "Give a test's history",
      respond(call, bt_rest_test_graph, error));
