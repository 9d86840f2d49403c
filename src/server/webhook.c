/* /api/webhook: an admin sets, removes and tests a project's webhook, and sees its messages. */
#include "formats/json_read.h"
#include "server/route.h"
#include "webhook/send.h"
#include "webhook/stored.h"

static const BtParamSpec query[] = {{"project", "NAME"}, {NULL}};

/* The parser's own message could quote the address. */
static bool set(const BtCall *call, BtStore *store, const char *project, GError **error)
{
    g_autoptr(GString) text = bt_spool_head(call->request->body, BT_MAX_FORM_BYTES, error);

    if (!text)
        return false;
    g_autoptr(json_t) body = bt_json_parse(text->str, text->len, NULL);
    const char *url = NULL, *style = NULL;
    if (json_unpack(body, "{ss s?s !}", "url", &url, "style", &style) != 0)
        return bt_fail(error, BT_ERROR_INPUT,
                       "the body must be a JSON object with 'url', and perhaps 'style'");
    g_autoptr(BtWebhook) webhook = bt_webhook_new(url, style, error);
    return webhook && bt_webhook_set(store, project, webhook, error);
}

static bool write_to_spool(void *spool, const void *bytes, size_t size, GError **error)
{
    return bt_spool_write(spool, bytes, size, error);
}

static bool list(const BtCall *call, BtStore *store, int64_t project_id, GError **error)
{
    g_autoptr(GPtrArray) messages = bt_store_find_messages(store, project_id, false, error);
    g_autoptr(BtParams) params = bt_params_new("");
    BtViewOutput output = {write_to_spool, call->response->body, "json"};

    bt_params_declare(params, bt_table_params);
    g_autoptr(BtTable) table =
        messages ? bt_table_new(bt_message_columns, params, &output, error) : NULL;
    for (guint i = 0; table && i < messages->len; i++)
        bt_message_add_row(table, messages->pdata[i]);
    call->response->media_type = BT_MEDIA_JSON;
    return table && bt_table_finish(table, error);
}

static bool answer_done(const BtCall *call, GError **error)
{
    return bt_response_set_text(call->response, BT_MEDIA_JSON, "{}\n", error);
}

static bool handle(const BtCall *call, GError **error)
{
    g_autoptr(BtParams) params = bt_params_new("");
    const char *method = call->request->method;
    int64_t id;

    if (!call->caller->scope.all_projects)
        return bt_fail(error, BT_ERROR_DENIED, "a webhook needs an admin's token");
    bt_params_declare(params, query);
    if (!bt_request_read_params(call->request, params, BT_QUERY_REFUSE_UNKNOWN, error))
        return false;
    const char *project = bt_or(bt_params_get(params, "project"), "default");
    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_WRITE, error);
    if (!lease)
        return false;
    if (bt_equal(method, "PUT"))
        return set(call, lease->store, project, error) && answer_done(call, error);

    g_autoptr(BtWebhook) webhook = bt_webhook_find(lease->store, project, &id, error);
    if (!webhook)
        return false;
    if (bt_equal(method, "GET"))
        return list(call, lease->store, id, error);
    if (bt_equal(method, "DELETE"))
        return bt_store_remove_webhook(lease->store, id, error) && answer_done(call, error);
    g_clear_pointer(&lease, bt_lease_release); /* no import waits for the receiver */
    return bt_webhook_send_test(webhook, project, error) && answer_done(call, error);
}

const BtRoute bt_route_webhook = {
    .pattern = "/api/webhook",
    .methods = BT_CHOICES("GET", "PUT", "POST", "DELETE"),
    .access = BT_STORE_WRITE,
    .shown = "/api/webhook",
    .summary = "List a project's webhook messages, set the address, send a test, or remove it",
    .handle = handle,
};
