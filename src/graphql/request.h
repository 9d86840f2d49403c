/* One query to run, and the limits on it. */
#pragma once

#include "base/spool.h"

#include <jansson.h>

enum {
    BT_GQL_MAX_DEPTH = 32,         /* of fields within fields */
    BT_GQL_MAX_COST = 100000000,   /* values written, and what resolvers charge */
    BT_GQL_MAX_RESPONSE_MIB = 512, /* of all that is in the spool and `out` */
};

typedef struct {
    const char *query;
    size_t query_length;
    const char *operation_name; /* may be NULL */
    json_t *variables;          /* an object; may be NULL */
    bool trims_strings;         /* in arguments */
    void *context;
    BtSpool *spool; /* takes the front of `out` whenever that has grown; may be NULL */
} BtGqlRequest;
