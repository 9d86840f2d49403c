/* Parses a build's traces on all cores, a few ahead of the one that is being stored. */
#pragma once

#include "formats/input.h"

typedef struct BtTraceQueue BtTraceQueue;

/* `paths` are of plain files, and are borrowed. */
BtTraceQueue *bt_trace_queue_new(const GPtrArray *paths);
/* Call it once for each path, in their order; the input must then be read by bt_format_time_trace.
 * NULL with no error for a GPU's pass, which is read with its host's trace. */
BtInput *bt_trace_queue_next(BtTraceQueue *queue, GError **error);
void bt_trace_queue_free(BtTraceQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtTraceQueue, bt_trace_queue_free)
