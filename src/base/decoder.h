/* A streaming decompressor. */
#pragma once

#include "base/error.h"

typedef struct BtDecoder BtDecoder;
struct BtDecoder {
    const char *name;
    /* Returns how many bytes it made, 0 at the end, or -1 and what is wrong with the data. */
    gssize (*read)(BtDecoder *decoder, void *into, size_t size, const char **fault);
    void (*free)(BtDecoder *decoder);

    /* Set by the caller. Points to the next compressed bytes; returns 0 at their end. */
    size_t (*pull)(void *source, const void **bytes);
    void *source;
};
