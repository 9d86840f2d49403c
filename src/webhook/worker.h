/* A server's thread for webhooks. It learns of new builds only from the store, so it does not
 * matter who has stored them, and any number of servers may run one. */
#pragma once

#include "base/error.h"

typedef struct BtWebhookWorker BtWebhookWorker;

BtWebhookWorker *bt_webhook_worker_start(const char *location, GError **error);
/* Waits for an attempt that is under way, and frees `worker`. */
void bt_webhook_worker_stop(BtWebhookWorker *worker);
