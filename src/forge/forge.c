#include "forge/forge.h"

#include "base/number.h"
#include "base/timestamp.h"

BtPipeline *bt_pipeline_new(const char *id, json_t *listed)
{
    BtPipeline *pipeline = g_new(BtPipeline, 1);

    *pipeline = (BtPipeline){g_strdup(id), json_incref(listed)};
    return pipeline;
}

void bt_pipeline_free(BtPipeline *pipeline)
{
    g_free(pipeline->id);
    json_decref(pipeline->listed);
    g_free(pipeline);
}

json_t *bt_reply_json(const BtReply *reply, GError **error)
{
    g_autoptr(GString) text = bt_reply_check(reply, error) ? bt_reply_text(reply, error) : NULL;

    if (!text)
        return NULL;
    bt_json_mend_encoding(text);
    json_t *value = bt_json_parse_next(text, &(size_t){0}, 1, error);
    if (!value)
        g_prefix_error(error, "%s: the reply is not JSON: ", reply->where);
    return value;
}

double bt_json_time(const json_t *object, const char *key)
{
    const char *text = bt_json_text(object, key);
    BtTimeSpan span;

    return text && bt_time_parse_event(text, &span, NULL) ? bt_ms_to_seconds(span.start_ms) : NAN;
}
