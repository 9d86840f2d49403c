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

#define ROUTE(name, path, endpoint, writer, purpose)                                               \
    static bool get_##name(const BtCall *call, GError **error)                                     \
    {                                                                                              \
        return respond(call, endpoint, writer, error);                                             \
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

ROUTE(index, "/api/v1/index.php", bt_rest_index, bt_rest_write_json,
      "List a day's builds, as CDash does");
ROUTE(tests, "/api/v1/queryTests.php", bt_rest_query_tests, bt_rest_write_json,
      "List a day's tests, as CDash does");
ROUTE(summary, "/api/v1/buildSummary.php", bt_rest_build_summary, bt_rest_write_json,
      "Give a build's totals and configure log");
ROUTE(previous, "/api/v1/getPreviousBuilds.php", bt_rest_previous_builds, bt_rest_write_json,
      "List a build and those before it");
ROUTE(graph, "/api/v1/testGraph.php", bt_rest_test_graph, bt_rest_write_json,
      "Give a test's history");
ROUTE(index_page, "/index.php", bt_rest_index, bt_rest_write_index_page,
      "Show a day's builds as a page");
ROUTE(tests_page, "/queryTests.php", bt_rest_query_tests, bt_rest_write_tests_page,
      "Show a day's tests as a page");
