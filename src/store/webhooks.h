/* Projects' webhooks and their messages. These ignore the scope: only admins may call. */
#pragma once

#include "model/webhook.h"
#include "store/builds.h"

/* BT_ERROR_NOT_FOUND if it has none. */
BtWebhook *bt_store_load_webhook(BtStore *store, int64_t project_id, GError **error);
/* BtMessage, oldest first: all, or only those that are to be tried now. */
GPtrArray *bt_store_find_messages(BtStore *store, int64_t project_id, bool only_due,
                                  GError **error);

/* What a search has found. */
typedef struct {
    const GPtrArray *jobs;     /* BtJob, as they were before it */
    const GPtrArray *messages; /* BtMessage */
} BtWebhookSearch;

/* Pending messages become due. `first` may be NULL. */
bool bt_store_set_webhook(BtStore *store, int64_t project_id, const BtWebhook *webhook,
                          const BtWebhookSearch *first, GError **error);
/* With its messages. */
bool bt_store_remove_webhook(BtStore *store, int64_t project_id, GError **error);

/* BtJob with only the ids and `writes`, of projects with a webhook, written to since their last
 * search. */
GPtrArray *bt_store_find_unsearched_jobs(BtStore *store, GError **error);
/* BtJob with only `project_id`, one for each project that has a message due. */
GPtrArray *bt_store_find_due_projects(BtStore *store, GError **error);

typedef struct {
    int64_t project_id;
    const char *holder;
} BtWebhookLease;

/* Takes the lease, or extends it. BT_ERROR_DENIED if another has it, or the webhook is gone. */
bool bt_store_take_lease(BtStore *store, BtWebhookLease lease, GError **error);
bool bt_store_end_lease(BtStore *store, BtWebhookLease lease, GError **error);
/* Both store nothing unless the lease has been held throughout, and extend it. */
bool bt_store_add_search(BtStore *store, BtWebhookLease lease, const BtWebhookSearch *search,
                         GError **error);
bool bt_store_update_message(BtStore *store, BtWebhookLease lease, const BtMessage *message,
                             GError **error);
