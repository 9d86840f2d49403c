/* Bounds on input, set above what a build of 1,000,000 commands needs, and on what the server
 * takes on at once. See docs/limits.md. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    int64_t body_bytes;     /* one HTTP request or reply */
    int64_t unpacked_bytes; /* one file, after decompression */
    int64_t field_bytes;    /* one text, attachment, line or JSON document */
    int64_t nesting;        /* of XML elements, JSON values and sections */
    int64_t steps;          /* of one build */

    int64_t connections;
    int64_t imports, queries; /* that run at once */
    int64_t wait_seconds;     /* of a request for its slot */
    int64_t query_seconds;    /* of a query, once it has its slot */
    int64_t idle_seconds;     /* how long the server waits for a client */
} BtLimits;

/* Changed only before the first thread starts. */
extern BtLimits bt_limits;

bool bt_check_steps(int64_t steps, GError **error);
