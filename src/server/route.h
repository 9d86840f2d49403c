/* A route, which is a row of the table in server/routes.c, and what its handler can call. */
#pragma once

#include "formats/import.h"
#include "server/access.h"
#include "server/query.h"

#define BT_MEDIA_JSON "application/json"
#define BT_MEDIA_HTML "text/html; charset=utf-8"
#define BT_MEDIA_TEXT "text/plain; charset=utf-8"

typedef struct BtRoute BtRoute;

typedef struct {
    const BtRequest *request;
    BtResponse *response;
    BtPool *pool;
    const BtListener *listener;
    const BtCaller *caller;
    const BtRoute *const *routes; /* all that the server has, NULL-terminated */
    BtQuery *query;               /* NULL on a route that writes anything */
} BtCall;

struct BtRoute {
    const char *pattern; /* of the path; '*' stands for any text */
    const char *const *methods;
    BtStoreAccess access;
    const char *shown, *summary; /* for the front page */
    /* On failure, the error takes the place of whatever was written. */
    bool (*handle)(const BtCall *call, GError **error);
    /* Formats an error for this route's clients. NULL gives {"error": message}. */
    void (*refuse)(BtResponse *response, const char *message);
    bool takes_upload;    /* though it only reads: its POST has a body as large as an import's */
    bool writes_sessions; /* so it is never cut short either */
};

/* A GET that reads the store. */
#define BT_READ_ROUTE(path, shown_as, what, handler)                                               \
    {                                                                                              \
        .pattern = (path), .methods = BT_CHOICES("GET"), .access = BT_STORE_READ,                  \
        .shown = (shown_as), .summary = (what), .handle = (handler),                               \
    }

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

/* Stores the request's body, which messages call `name`, whole or not at all. */
bool bt_call_import_body(const BtCall *call, const char *name, const BtImportOptions *options,
                         GError **error);
/* The same, into a store that is not the server's. */
bool bt_call_import_body_into(const BtCall *call, BtStore *store, const char *name,
                              const BtImportOptions *options, GError **error);
