/* Runs a request that only reads: until its deadline, while its client is there, and so that short
 * queries never wait behind long ones.
 *
 * A query's length is not known in advance. So each starts as short, and needs a slot of the
 * next length once it has worked for a while. If none is free, it gives up its connection and its
 * memory, waits for one, and starts again. */
#pragma once

#include "server/http_request.h"
#include "server/http_response.h"
#include "server/pool.h"

typedef struct BtQuery BtQuery;
typedef bool (*BtQueryWork)(BtQuery *query, void *context, GError **error);

/* Calls `work`, perhaps more than once. `response` is emptied whenever it is cut short. */
bool bt_query_run(BtPool *pool, const BtRequest *request, BtResponse *response, BtQueryWork work,
                  void *context, GError **error);
/* Waits for a slot, and starts the query's time. */
BtLease *bt_query_lease(BtQuery *query, BtStoreAccess access, GError **error);
