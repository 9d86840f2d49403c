/* Undoes a compression or a wide encoding, a piece at a time. */
#pragma once

#include "base/error.h"

/* A step makes headway if it has this much room, and input to work on. */
#define BT_DECODER_ROOM 8

/* A step moves both pointers on, and lowers both counts. */
typedef struct {
    char *in, *out;
    size_t in_left, out_left;
} BtFlow;

typedef struct BtDecoder BtDecoder;
struct BtDecoder {
    const char *name;
    bool may_end; /* the input would be whole if it ended here */
    /* Returns NULL, or what is wrong with the data. */
    const char *(*step)(BtDecoder *decoder, BtFlow *flow);
    void (*free)(BtDecoder *decoder);
};

static inline void bt_flow_advance(BtFlow *flow, size_t taken, size_t made)
{
    flow->in += taken;
    flow->in_left -= taken;
    flow->out += made;
    flow->out_left -= made;
}
