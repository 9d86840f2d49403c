/* A sink's calls as bytes, so that readers can run on one machine and the store on another.
 * stream/layout.h describes the bytes. */
#pragma once

#include "formats/format.h"

/* Takes each batch that is to be kept, and appends a BtReceipt for each of its parts. */
typedef bool (*BtStreamDeliver)(void *context, const BtSpool *batch, GArray *receipts,
                                GError **error);

BtSink *bt_stream_sink_new(BtStreamDeliver deliver, void *context);

/* Reads a batch back, and trusts nothing in it. */
extern const BtFormat bt_format_stream;
