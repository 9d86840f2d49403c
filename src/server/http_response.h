/* The response that a handler fills in. */
#pragma once

#include "base/spool.h"

typedef enum {
    BT_HTTP_OK = 200,
    BT_HTTP_MOVED = 301,
    BT_HTTP_SEE_OTHER = 303,
    BT_HTTP_BAD_REQUEST = 400,
    BT_HTTP_UNAUTHORIZED = 401,
    BT_HTTP_FORBIDDEN = 403,
    BT_HTTP_NOT_FOUND = 404,
    BT_HTTP_METHOD_NOT_ALLOWED = 405,
    BT_HTTP_TOO_LARGE = 413,
    BT_HTTP_INTERNAL_ERROR = 500,
    BT_HTTP_UNAVAILABLE = 503,
} BtHttpStatus;

/* Starts as an empty 200. */
typedef struct {
    BtHttpStatus status;
    const char *media_type; /* static text */
    BtSpool *body;
    GHashTable *headers; /* static names to owned values */
} BtResponse;

/* Makes `text` the whole body. */
bool bt_response_set_text(BtResponse *response, const char *media_type, const char *text,
                          GError **error);
void bt_response_set_header(BtResponse *response, const char *name, const char *value);
