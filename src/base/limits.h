/* Bounds on input, set above what a build of 1,000,000 commands needs. See docs/formats.md. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t body_bytes;     /* one HTTP request or reply */
    int64_t unpacked_bytes; /* one file, after decompression */
    int64_t field_bytes;    /* one text, attachment, line or JSON document */
    int64_t nesting;        /* of XML elements, JSON values and sections */
} BtLimits;

/* Changed only before the first thread starts. */
extern BtLimits bt_limits;
