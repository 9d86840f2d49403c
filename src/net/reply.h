/* What a server has answered. */
#pragma once

#include "base/error.h"
#include "base/spool.h"

typedef struct {
    int status;
    char *where;     /* the URL that was asked for, safe to show in messages */
    bool redirected; /* the answer is from another URL */
    char *excerpt;   /* the start of the body of a refusal, safe to show in messages; may be NULL */
    GHashTable *headers;
    BtSpool *body;
} BtReply;

void bt_reply_free(BtReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtReply, bt_reply_free)
/* NULL if absent or empty. `name` is in lower case. */
const char *bt_reply_header(const BtReply *reply, const char *name);
/* The body, if it is within bt_limits.field_bytes. */
GString *bt_reply_text(const BtReply *reply, GError **error);
/* True for 2xx. Else the error names the URL, the status and the start of the body, and is
 * BT_ERROR_DENIED (401, 403), BT_ERROR_NOT_FOUND (404, 410) or BT_ERROR_INPUT. */
bool bt_reply_check(const BtReply *reply, GError **error);
