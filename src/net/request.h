/* What the HTTP client is to send. */
#pragma once

#include "base/spool.h"

typedef struct {
    const char *method; /* NULL is GET */
    const char *url;
    const BtSpool *body;
    const char *media_type; /* of the body */
    int64_t max_bytes;      /* of the reply; 0 is BT_CLIENT_MAX_BYTES */
    bool anonymous;         /* without the secret, even to its origin */
    bool not_repeatable;    /* sending it twice would do harm, so only a 429 is retried */
    long max_seconds;       /* for the whole of one exchange; 0 is the default */
    /* The reply's body is not read, and a failure does not name even the host. */
    bool status_only;
} BtClientRequest;

#define BT_CLIENT_MAX_BYTES (INT64_C(1) << 30)
