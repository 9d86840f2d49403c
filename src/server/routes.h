/* The table of routes. Dispatch, access and the front page all read it. */
#pragma once

#include "server/route.h"

extern const BtRoute bt_route_submit, bt_route_graphql, bt_route_import, bt_route_check,
    bt_route_view, bt_route_health, bt_route_metrics, bt_route_session, bt_route_signin,
    bt_route_web, bt_route_front;
extern const BtRoute bt_route_decisions;
extern const BtRoute bt_route_webhook, bt_route_feed;
extern const BtRoute bt_route_file, bt_route_file_by_id, bt_route_old_file, bt_route_image,
    bt_route_attachment;
extern const BtRoute bt_route_cdash_index, bt_route_cdash_tests, bt_route_cdash_summary,
    bt_route_cdash_previous, bt_route_cdash_graph, bt_route_cdash_index_page,
    bt_route_cdash_tests_page, bt_route_cdash_old_page, bt_route_cdash_build_page,
    bt_route_cdash_test_page, bt_route_cdash_site_page, bt_route_cdash_link;

/* NULL-terminated. The first whose pattern matches takes the request. */
extern const BtRoute *const bt_routes[];
const BtRoute *bt_route_find(const char *path);
