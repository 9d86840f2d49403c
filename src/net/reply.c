#include "net/reply.h"

#include "base/limits.h"
#include "base/text.h"

#include <inttypes.h>

void bt_reply_free(BtReply *reply)
{
    g_hash_table_unref(reply->headers);
    g_clear_pointer(&reply->body, bt_spool_free);
    g_free(reply->where);
    g_free(reply->excerpt);
    g_free(reply);
}

const char *bt_reply_header(const BtReply *reply, const char *name)
{
    return bt_nonempty(g_hash_table_lookup(reply->headers, name));
}

GString *bt_reply_text(const BtReply *reply, GError **error)
{
    if (bt_spool_size(reply->body) <= bt_limits.field_bytes)
        return bt_spool_head(reply->body, (size_t)bt_limits.field_bytes, error);
    bt_fail(error, BT_ERROR_LIMIT, "%s: the reply is larger than the limit of %" PRId64 " bytes",
            reply->where, bt_limits.field_bytes);
    return NULL;
}

bool bt_reply_check(const BtReply *reply, GError **error)
{
    int status = reply->status;
    BtErrorCode code = status == 401 || status == 403   ? BT_ERROR_DENIED
                       : status == 404 || status == 410 ? BT_ERROR_NOT_FOUND
                                                        : BT_ERROR_INPUT;

    return status / 100 == 2 ||
           bt_fail(error, code, "%s: status %d%s%s", reply->where, status,
                   bt_nonempty(reply->excerpt) ? ": " : "", bt_or(reply->excerpt, ""));
}
