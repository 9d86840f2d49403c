/* A route. Dispatch, access and the front page all read the table in server/route.c. */
#pragma once

#include "formats/import.h"
#include "server/access.h"

#define BT_MEDIA_JSON "application/json"
#define BT_MEDIA_HTML "text/html; charset=utf-8"
#define BT_MEDIA_TEXT "text/plain; charset=utf-8"

typedef struct BtQuery BtQuery;

typedef struct {
    const BtRequest *request;
    BtResponse *response;
    BtPool *pool;
    const BtListener *listener;
    const BtCaller *caller;
    BtQuery *query; /* NULL on a route that writes anything */
} BtCall;

typedef struct {
    const char *pattern; /* of the path; '*' stands for any text */
    const char *const *methods;
    BtStoreAccess access;
    const char *shown, *summary; /* for the front page */
    /* On failure, the error takes the place of whatever was written. */
    bool (*handle)(const BtCall *call, GError **error);
    /* Words a refusal for this route's clients. NULL gives {"error": message}. */
    void (*refuse)(BtResponse *response, const char *message);
    bool takes_upload;    /* though it only reads: its POST has a body as large as an import's */
    bool writes_sessions; /* so it is never cut short either */
} BtRoute;

/* NULL-terminated. The first whose pattern matches takes the request. */
extern const BtRoute *const bt_routes[];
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

const BtRoute *bt_route_find(const char *path);

/* A store that holds only what the caller may see. It takes parts only on a route that writes. */
BtLease *bt_call_lease(const BtCall *call, BtStoreAccess access, GError **error);

enum { BT_MAX_FORM_BYTES = 64 << 10 };

/* The text fields of a body in application/x-www-form-urlencoded. */
GHashTable *bt_call_read_form(const BtCall *call, GError **error);
/* Makes a page with no scripts the whole body. Both texts are HTML. */
bool bt_response_set_page(BtResponse *response, const char *title, const char *body,
                          GError **error);

/* A route's `refuse` that gives {"error": message, "code": status}. */
void bt_refuse_as_cdash(BtResponse *response, const char *message);
/* Answers with one of pages/web.h's files. */
bool bt_call_send_web_file(const BtCall *call, const char *name, GError **error);

/* Stores the request's body, which messages call `name`, whole or not at all. */
bool bt_call_import_body(const BtCall *call, const char *name, const BtImportOptions *options,
                         GError **error);
/* The same, into a store that is not the server's. */
bool bt_call_import_body_into(const BtCall *call, BtStore *store, const char *name,
                              const BtImportOptions *options, GError **error);
