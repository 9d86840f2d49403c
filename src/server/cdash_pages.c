/* The addresses of CDash's pages lead into the web UI, which then asks what page is meant. A link
 * from a mail brings no session cookie along, so only that second request can read the store. */
#include "base/text.h"
#include "cdash/pages.h"
#include "formats/json_write.h"
#include "pages/web.h"
#include "server/route.h"

#include <string.h>

static bool redirect(const BtCall *call, GError **error)
{
    const char *path = call->request->path;
    const char *page = strstr(path, "/api/v1/") ? NULL : bt_cdash_page_in(path);

    if (!page)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is nothing at %s; GET / lists the routes",
                       path);
    if (!bt_web_is_built()) {
        call->response->status = BT_HTTP_NOT_FOUND;
        return bt_response_set_page(call->response, "buildtrend",
                                    "<p>This page is part of the web UI, and this buildtrend was "
                                    "built without it. Building it needs npm.</p>\n",
                                    error);
    }

    g_autoptr(GHashTable) query = bt_request_query_table(call->request, error);
    if (!query)
        return false;
    /* Relative, since a proxy may serve us under a prefix. */
    g_autoptr(GString) target = g_string_new("./");
    for (const char *at = path + 1; (at = strchr(at, '/')); at++)
        g_string_append(target, "../");
    g_hash_table_insert(query, (char *)"cdash", (char *)page);
    bt_cdash_append_query(g_string_append(target, "#/open?"), query);
    call->response->status = BT_HTTP_SEE_OTHER;
    bt_response_set_header(call->response, "Location", target->str);
    return true;
}

static bool get_link(const BtCall *call, GError **error)
{
    g_autoptr(GHashTable) query = bt_request_query_table(call->request, error);

    if (!query)
        return false;
    const char *page = g_hash_table_lookup(query, "cdash");
    if (!page)
        return bt_fail(error, BT_ERROR_USAGE, "name a page, as in cdash=builds/7");
    g_hash_table_remove(query, "cdash");

    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_READ, error);
    g_autofree char *link = lease ? bt_cdash_page_link(lease->store, page, query, error) : NULL;
    if (!link)
        return false;

    g_autoptr(GString) json = g_string_new(NULL);
    BtJsonWriter *object = bt_json_begin_object(json);
    bt_json_put(object, "link", bt_text(link));
    g_string_append_c(bt_json_end(object), '\n');
    return bt_response_set_text(call->response, BT_MEDIA_JSON, json->str, error);
}

const BtRoute bt_route_cdash_link =
    BT_READ_ROUTE("/api/link", "/api/link", "Give the web UI's page for one of CDash's", get_link);
const BtRoute bt_route_cdash_index_page =
    BT_READ_ROUTE("*/index.php", "/index.php", "Open a day's builds in the web UI", redirect);
const BtRoute bt_route_cdash_tests_page = BT_READ_ROUTE(
    "*/queryTests.php", "/queryTests.php", "Open a day's tests in the web UI", redirect);
const BtRoute bt_route_cdash_old_page =
    BT_READ_ROUTE("*.php", "/PAGE.php", "Open one of CDash's older pages in the web UI", redirect);
const BtRoute bt_route_cdash_build_page =
    BT_READ_ROUTE("*/build*/*", "/builds/ID", "Open a build in the web UI", redirect);
const BtRoute bt_route_cdash_test_page =
    BT_READ_ROUTE("*/test*/*", "/tests/ID", "Open a test in the web UI", redirect);
const BtRoute bt_route_cdash_site_page =
    BT_READ_ROUTE("*/sites/*", "/sites/ID", "Open a site's jobs in the web UI", redirect);
