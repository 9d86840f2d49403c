#include "model/webhook.h"

const char *const bt_message_state_names[] = {"silent", "pending", "sent", "expired", NULL};

void bt_webhook_free(BtWebhook *webhook)
{
    g_free(webhook->url);
    g_free(webhook);
}

void bt_message_free(void *message)
{
    BtMessage *it = message;

    g_free(it->id);
    g_free(it->findings);
    g_free(it->error);
    g_free(it);
}
