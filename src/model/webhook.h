/* A project's webhook, and the messages for it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    char *url; /* a secret */
    bool for_slack;
} BtWebhook;

void bt_webhook_free(BtWebhook *webhook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtWebhook, bt_webhook_free)

/* Stored as numbers: add at the end. */
typedef enum {
    BT_MESSAGE_SILENT, /* its findings are only remembered */
    BT_MESSAGE_PENDING,
    BT_MESSAGE_SENT,
    BT_MESSAGE_EXPIRED,
} BtMessageState;

/* NULL ends it. */
extern const char *const bt_message_state_names[];

/* A message that could not be delivered for so long is dropped. */
enum { BT_MESSAGE_DAYS = 7 };

typedef struct {
    char *id;
    char *findings; /* a JSON array */
    BtMessageState state;
    int64_t created_ms, attempts;
    int64_t tried_ms, due_ms; /* the last attempt and the next; may be BT_UNKNOWN */
    char *error;              /* of the last attempt, or NULL */
} BtMessage;

void bt_message_free(void *message);
