/* The webhook of a project in a store. */
#pragma once

#include "store/webhooks.h"
#include "webhook/unreported.h"

/* The regressions that the project has when it gets its first address are never sent. */
bool bt_webhook_set(BtStore *store, const char *project, const BtWebhook *webhook, GError **error);
/* Fails if there is no such project, or it has no webhook. */
BtWebhook *bt_webhook_find(BtStore *store, const char *project, int64_t *project_id,
                           GError **error);
/* BtMessage: none, one or two. */
GPtrArray *bt_unreported_messages(const BtUnreported *unreported);
