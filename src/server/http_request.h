/* A request as a handler sees it. */
#pragma once

#include "base/params.h"
#include "base/spool.h"

typedef struct {
    const char *method; /* HEAD comes as GET */
    const char *path;   /* decoded, without the query */
    const BtSpool *body;
    bool is_http_1_0;
    bool secure;             /* it came over TLS */
    gint64 waiting_since_us; /* monotonic; moved on by the time that its body took to come */
    struct MHD_Connection *connection; /* for the functions below only */
} BtRequest;

/* Both give NULL for what is absent or empty, and match names in any case. */
const char *bt_request_header(const BtRequest *request, const char *name);
const char *bt_request_query(const BtRequest *request, const char *name);

/* Whether the client has closed the connection. */
bool bt_request_is_abandoned(const BtRequest *request);

/* Whether a header, even an empty one, matches one of the patterns, which are in lower case. */
bool bt_request_has_header(const BtRequest *request, const char *const *patterns);

/* Every name of the query to its last value, both lent. All must be UTF-8 text. */
GHashTable *bt_request_query_table(const BtRequest *request, GError **error);

typedef enum { BT_QUERY_REFUSE_UNKNOWN, BT_QUERY_SKIP_UNKNOWN } BtQueryRule;

/* Adds the query's values, which must be UTF-8 text, to `params`. */
bool bt_request_read_params(const BtRequest *request, BtParams *params, BtQueryRule rule,
                            GError **error);
