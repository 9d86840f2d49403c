#include "cli/remote.h"

#include "base/limits.h"
#include "base/text.h"
#include "detail/packing.h"
#include "formats/decision.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "formats/stream.h"
#include "net/client.h"
#include "views/choice.h"
#include "views/run.h"

#include <string.h>

enum { BLOCK_BYTES = 64 << 10, STATUS_BAD_REQUEST = 400 };

struct BtRemote {
    BtClient *client;
    char *url; /* without a trailing slash */
    const char *project;
    GError *unreachable; /* so that each further file does not wait for the retries again */

    /* For a check. Readers need receipts, so the parts also go into a store in memory, which gives
     * their builds the ids that the server's will. */
    BtStore *scratch;
    BtSink *gathered;
    guint gathered_parts;
    const char *check_url;
    BtReply *check_reply;
};

BtRemote *bt_remote_new(const char *url, GError **error)
{
    const char *token = bt_nonempty(g_getenv("BUILDTREND_TOKEN"));
    g_autofree char *bearer = token ? g_strchomp(g_strconcat("Bearer ", token, NULL)) : NULL;
    BtClientOptions options = {.origin = url, .secret_name = "Authorization", .secret = bearer};
    size_t size = strlen(url);

    if (strpbrk(url, "?#")) {
        bt_fail(error, BT_ERROR_USAGE, "--db takes a server's URL without '?' or '#'");
        return NULL;
    }
    BtClient *client = bt_client_new(&options, error);
    if (!client)
        return NULL;
    while (url[size - 1] == '/')
        size--;
    BtRemote *remote = g_new(BtRemote, 1);
    *remote = (BtRemote){.client = client, .url = g_strndup(url, size)};
    return remote;
}

void bt_remote_free(BtRemote *remote)
{
    g_clear_pointer(&remote->gathered, bt_sink_free);
    g_clear_pointer(&remote->scratch, bt_store_close);
    bt_client_free(remote->client);
    g_clear_error(&remote->unreachable);
    g_free(remote->url);
    g_free(remote);
}

static void add_param(GString *url, const char *name, const char *value)
{
    g_string_append_printf(url, "%c%s=", strchr(url->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(url, value, NULL, false);
}

static void add_given(GString *url, const BtParams *params, const char *name)
{
    for (const char *const *value = bt_params_get_all(params, name); *value; value++)
        add_param(url, name, *value);
}

/* NULL if it is not JSON. */
static json_t *json_of(const BtReply *reply)
{
    g_autoptr(GString) text = bt_reply_text(reply, NULL);

    return text ? bt_json_parse(text->str, text->len, NULL) : NULL;
}

static bool fail_not_buildtrend(const BtReply *reply, GError **error)
{
    return bt_fail(error, BT_ERROR_INPUT, "%s: the answer is not a buildtrend server's",
                   reply->where);
}

/* An error carries the server's message. `bad_request` is what its status 400 means here. */
static bool check_reply(const BtReply *reply, BtErrorCode bad_request, GError **error)
{
    g_autoptr(GError) refusal = NULL;

    if (bt_reply_check(reply, &refusal)) {
        /* Such as the sign-in page of a proxy. */
        const char *type = bt_or(bt_reply_header(reply, "content-type"), "");
        return !g_str_has_prefix(type, "text/html") || fail_not_buildtrend(reply, error);
    }
    g_autoptr(json_t) body = json_of(reply);
    const char *words = bt_json_text(body, "error");
    g_autoptr(GString) message = g_string_new(NULL);

    bt_append_printable(message, bt_or(words, refusal->message));
    if (refusal->code == BT_ERROR_DENIED && !bt_nonempty(g_getenv("BUILDTREND_TOKEN")))
        g_string_append(message, " (BUILDTREND_TOKEN is not set)");
    return bt_fail(error,
                   words && reply->status == STATUS_BAD_REQUEST ? bad_request
                                                                : (BtErrorCode)refusal->code,
                   "%s", message->str);
}

static bool copy_out(const BtSpool *body, const BtViewOutput *output, GError **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    gssize count;

    for (int64_t at = 0; (count = bt_spool_read(body, at, block, BLOCK_BYTES, error)) > 0;
         at += count) {
        if (!output->write(output->context, block, (size_t)count, error))
            return false;
    }
    return count == 0;
}

bool bt_remote_view(BtRemote *remote, const BtView *view, const BtParams *params,
                    BtViewOutput *output, GError **error)
{
    g_autoptr(BtParams) taken = bt_params_new("");
    g_autoptr(GString) url = g_string_new(NULL);

    g_string_printf(url, "%s/api/%s", remote->url, view->name);
    bt_view_declare_params(view, taken);
    for (guint i = 0; i < bt_params_specs(taken)->len; i++)
        add_given(url, params, ((const BtParamSpec *)bt_params_specs(taken)->pdata[i])->name);
    if (!bt_params_is_set(params, "format"))
        add_param(url, "format", output->default_format);

    BtClientRequest request = {.url = url->str, .max_bytes = bt_limits.body_bytes};
    g_autoptr(BtReply) reply = bt_client_send(remote->client, &request, error);
    if (!reply || !check_reply(reply, BT_ERROR_USAGE, error))
        return false;
    output->hint = g_uri_unescape_string(bt_reply_header(reply, BT_HINT_HEADER), NULL);
    return copy_out(reply->body, output, error);
}

static bool read_receipts(const BtReply *reply, GArray *receipts, GError **error)
{
    g_autoptr(json_t) rows = json_of(reply);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_int_t build, new_since_ms = 0;
        int duplicate;

        if (json_unpack(json_array_get(rows, i), "{s:I, s:b, s?I}", "build", &build, "duplicate",
                        &duplicate, "new_since_ms", &new_since_ms) != 0)
            return fail_not_buildtrend(reply, error);
        BtReceipt receipt = {build, duplicate, new_since_ms};
        g_array_append_val(receipts, receipt);
    }
    return json_is_array(rows) || fail_not_buildtrend(reply, error);
}

static bool post_batch(void *context, const BtSpool *batch, GArray *receipts, GError **error)
{
    BtRemote *remote = context;
    g_autoptr(GString) url = g_string_append(g_string_new(remote->url), "/api/import");

    if (remote->project)
        add_param(url, "project", remote->project);
    BtClientRequest request = {
        .method = "POST",
        .url = url->str,
        .body = batch,
        .media_type = "application/octet-stream",
    };
    g_autoptr(BtReply) reply =
        remote->unreachable ? NULL : bt_client_send(remote->client, &request, &remote->unreachable);
    if (!reply) {
        g_propagate_error(error, g_error_copy(remote->unreachable));
        return false;
    }
    return check_reply(reply, BT_ERROR_INPUT, error) && read_receipts(reply, receipts, error);
}

BtSink *bt_remote_sink_new(BtRemote *remote, const char *project)
{
    remote->project = project;
    return bt_stream_sink_new(post_batch, remote);
}

bool bt_remote_decide(BtRemote *remote, const BtDecision *decision, GError **error)
{
    g_autoptr(GString) url = g_string_append(g_string_new(remote->url), "/api/decisions");
    g_autoptr(json_t) record = bt_decision_to_json(decision);
    g_autofree char *text = bt_json_dump(record);
    g_autoptr(BtSpool) body = bt_spool_new();

    if (decision->project)
        add_param(url, "project", decision->project);
    BtClientRequest request = {
        .method = "POST", .url = url->str, .body = body, .media_type = "application/json"};
    g_autoptr(BtReply) reply = bt_spool_write(body, text, strlen(text), error)
                                   ? bt_client_send(remote->client, &request, error)
                                   : NULL;
    return reply && check_reply(reply, BT_ERROR_INPUT, error);
}

static bool gather_batch(void *context, const BtSpool *batch, GArray *receipts, GError **error)
{
    BtRemote *remote = context;

    if (!bt_store_batch(remote->scratch, batch, receipts, error))
        return false;
    remote->gathered_parts += receipts->len;
    g_autoptr(BtInput) again = bt_input_from_spool("the build", batch, error);
    return again && bt_format_stream.read(again, remote->gathered, error);
}

static bool post_gathered(void *context, const BtSpool *batch, GArray *receipts, GError **error)
{
    BtRemote *remote = context;
    BtClientRequest request = {
        .method = "POST",
        .url = remote->check_url,
        .body = batch,
        .media_type = "application/octet-stream",
    };

    g_array_set_size(receipts, remote->gathered_parts); /* nothing is stored, so none is read */
    remote->check_reply = bt_client_send(remote->client, &request, error);
    return remote->check_reply != NULL;
}

BtSink *bt_remote_check_sink_new(BtRemote *remote, GError **error)
{
    remote->scratch = bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, error);
    if (!remote->scratch)
        return NULL;
    remote->gathered = bt_stream_sink_new(post_gathered, remote);
    return bt_stream_sink_new(gather_batch, remote);
}

static BtReply *send_check(BtRemote *remote, const BtCheckRequest *request, GError **error)
{
    const BtParamSpec own_params[] = {BT_CHECK_PARAMS, {NULL}};
    g_autoptr(GString) url = g_string_append(g_string_new(remote->url), "/api/check");

    for (const BtParamSpec *spec = own_params; spec->name; spec++)
        add_given(url, request->params, spec->name);
    if (request->head_commit)
        add_param(url, "head", request->head_commit);
    if (request->fork_commit)
        add_param(url, "fork", request->fork_commit);
    /* With a PATH, the flags that choose a build have described it already. */
    if (remote->gathered) {
        remote->check_url = url->str;
        bt_sink_finish(remote->gathered, true, error);
        remote->check_url = NULL;
        return g_steal_pointer(&remote->check_reply);
    }
    for (const BtParamSpec *spec = bt_choice_params; spec->name; spec++)
        add_given(url, request->params, spec->name);
    return bt_client_get(remote->client, url->str, error);
}

BtCheckAnswer *bt_remote_check(BtRemote *remote, const BtCheckRequest *request, GError **error)
{
    g_autoptr(BtReply) reply = send_check(remote, request, error);
    g_autoptr(GString) text =
        reply && check_reply(reply, BT_ERROR_USAGE, error) ? bt_reply_text(reply, error) : NULL;
    BtCheckAnswer *answer = text ? bt_check_answer_from_json(text->str, text->len) : NULL;

    if (text && !answer)
        fail_not_buildtrend(reply, error);
    return answer;
}
