/* Runs a request that only reads: until its deadline, while its client is there, and so that short
 * queries never wait behind long ones.
 *
 * Nothing tells beforehand how long a query is. So each starts as short, and needs a turn of the
 * next length once it has worked for a while. If none is free, it gives up its connection and its
 * memory, waits for one, and starts again. */
#pragma once

#include "server/route.h"

/* Calls `handle`, perhaps more than once. */
bool bt_query_run(BtCall call, bool (*handle)(const BtCall *call, GError **error), GError **error);
/* Waits for a turn, and starts the query's time. */
BtLease *bt_query_lease(BtQuery *query, BtStoreAccess access, GError **error);
