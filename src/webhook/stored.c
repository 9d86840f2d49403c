#include "webhook/stored.h"

#include "store/projects.h"
#include "webhook/send.h"

GPtrArray *bt_unreported_messages(const BtUnreported *unreported)
{
    GPtrArray *messages = g_ptr_array_new_with_free_func(bt_message_free);

    if (json_array_size(unreported->silent))
        g_ptr_array_add(messages, bt_message_new(unreported->silent, BT_MESSAGE_SILENT));
    if (json_array_size(unreported->fresh))
        g_ptr_array_add(messages, bt_message_new(unreported->fresh, BT_MESSAGE_PENDING));
    return messages;
}

BtWebhook *bt_webhook_find(BtStore *store, const char *project, int64_t *project_id, GError **error)
{
    return bt_store_project_id(store, project, project_id, error)
               ? bt_store_load_webhook(store, *project_id, error)
               : NULL;
}

bool bt_webhook_set(BtStore *store, const char *project, const BtWebhook *webhook, GError **error)
{
    g_autoptr(GError) absence = NULL;
    int64_t id;

    if (!bt_store_project_id(store, project, &id, error))
        return false;
    g_autoptr(BtWebhook) earlier = bt_store_load_webhook(store, id, &absence);
    if (earlier)
        return bt_store_set_webhook(store, id, webhook, NULL, error);
    if (absence->code != BT_ERROR_NOT_FOUND)
        return bt_check(absence, error);

    g_autoptr(GPtrArray) jobs =
        bt_store_find_jobs(store, &(BtBuildFilter){.project = project}, error);
    g_auto(BtUnreported) unreported = bt_unreported_begin(json_array(), true);
    if (!jobs || !bt_unreported_add_project(&unreported, store, project, error))
        return false;
    g_autoptr(GPtrArray) messages = bt_unreported_messages(&unreported);
    return bt_store_set_webhook(store, id, webhook, &(BtWebhookSearch){jobs, messages}, error);
}
