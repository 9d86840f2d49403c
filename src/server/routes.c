#include "server/routes.h"

const BtRoute *const bt_routes[] = {
    &bt_route_submit,
    &bt_route_graphql,
    &bt_route_import,
    &bt_route_check,
    &bt_route_decisions,
    &bt_route_file,
    &bt_route_file_by_id,
    &bt_route_old_file,
    &bt_route_image,
    &bt_route_attachment,
    &bt_route_cdash_index,
    &bt_route_cdash_tests,
    &bt_route_cdash_summary,
    &bt_route_cdash_previous,
    &bt_route_cdash_graph,
    &bt_route_cdash_index_page,
    &bt_route_cdash_tests_page,
    &bt_route_cdash_old_page,
    &bt_route_cdash_build_page,
    &bt_route_cdash_test_page,
    &bt_route_cdash_site_page,
    &bt_route_cdash_link,
    &bt_route_webhook,
    &bt_route_feed,
    &bt_route_session,
    &bt_route_signin,
    &bt_route_view,
    &bt_route_health,
    &bt_route_metrics,
    &bt_route_web,
    &bt_route_front,
    NULL,
};

const BtRoute *bt_route_find(const char *path)
{
    const BtRoute *const *route = bt_routes;

    if (!g_utf8_validate(path, -1, NULL))
        return NULL;
    while (*route && !g_pattern_match_simple((*route)->pattern, path))
        route++;
    return *route;
}
