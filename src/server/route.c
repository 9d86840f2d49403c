#include "server/route.h"

const BtRoute *const bt_routes[] = {
    &bt_route_submit,
    &bt_route_graphql,
    &bt_route_import,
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
    &bt_route_view,
    &bt_route_health,
    &bt_route_metrics,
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

bool bt_call_import_body(const BtCall *call, const char *name, const BtImportOptions *options,
                         GError **error)
{
    g_autoptr(BtLease) lease = bt_pool_lease(call->pool, BT_STORE_WRITE, error);

    if (!lease)
        return false;

    g_autoptr(BtSink) sink = bt_store_sink_new(lease->store);
    g_autoptr(BtInput) input = bt_input_from_spool(name, call->request->body, error);
    g_autoptr(BtImport) import = bt_import_new(sink, options);
    return input && bt_import_input(import, input, error);
}
