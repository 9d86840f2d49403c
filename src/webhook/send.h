/* Sends messages. No error holds any part of the address, or of the receiver's reply. */
#pragma once

#include "formats/json.h"
#include "model/webhook.h"
#include "views/table.h"

#define BT_WEBHOOK_URL "BUILDTREND_WEBHOOK_URL"
#define BT_WEBHOOK_STYLES BT_CHOICES("json", "slack")

/* `style` NULL is "json". */
BtWebhook *bt_webhook_new(const char *url, const char *style, GError **error);
/* Whether the environment has an address, or names a file with one. */
bool bt_webhook_is_in_environment(void);
/* `path` and `style`, unless NULL, take the place of their variables. */
BtWebhook *bt_webhook_from_environment(const char *path, const char *style, GError **error);

bool bt_webhook_send_test(const BtWebhook *webhook, const char *project, GError **error);
/* Makes one attempt at a pending message, and updates it. False if the receiver
 * is down, and so not worth trying with the next message. */
bool bt_webhook_attempt(const BtWebhook *webhook, const char *project, BtMessage *message);

/* `findings` is copied. */
BtMessage *bt_message_new(const json_t *findings, BtMessageState state);
/* Those of all the BtMessage, as one array. */
json_t *bt_messages_findings(const GPtrArray *messages);

/* The table of the state of deliveries. */
extern const BtColumn bt_message_columns[];
void bt_message_add_row(BtTable *table, const void *message);
