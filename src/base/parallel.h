/* Runs the same work for many items on a few threads. */
#pragma once

#include <glib.h>

/* Calls `work` once for each index below `count`, and returns when all are done. Where no thread
 * can be started, as under a cluster's process limit, the calling one does the work. */
void bt_parallel(guint count, guint threads, void (*work)(void *context, guint index),
                 void *context);
