/* Runs the same work for many items on a few threads. */
#pragma once

#include <glib.h>

/* Calls `work` once for each index below `count`, and returns when all are done. The calling thread
 * is one of the `threads`, and the only one where no other can be started. */
void bt_parallel(guint count, guint threads, void (*work)(void *context, guint index),
                 void *context);
