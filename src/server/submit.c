/* CTest's submissions: one request for each file. */
#include "base/text.h"
#include "server/upload.h"

#include <inttypes.h>

enum { CHECKSUM_BLOCK_BYTES = 64 << 10 };

/* CTest adds others, and users keep those of CDash in their URLs, so the rest is skipped. */
static const BtParamSpec query[] = {
    {"project", "NAME"}, {"branch", "NAME"}, {"commit", "SHA"},      {"site", "NAME"},
    {"build", "NAME"},   {"stamp", "STAMP"}, {"subproject", "NAME"}, {NULL},
};

static bool check_md5(const BtSpool *body, const char *name, const char *stated, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_autofree guchar *block = g_malloc(CHECKSUM_BLOCK_BYTES);
    int64_t offset = 0;
    gssize count;

    while ((count = bt_spool_read(body, offset, block, CHECKSUM_BLOCK_BYTES, error)) > 0) {
        g_checksum_update(checksum, block, count);
        offset += count;
    }
    if (count < 0)
        return false;

    const char *actual = g_checksum_get_string(checksum);
    return g_ascii_strcasecmp(actual, stated) == 0 ||
           bt_fail(error, BT_ERROR_INPUT,
                   "%s: wrong checksum: the URL says MD5=%s, but the %" PRId64
                   " bytes that came have %s",
                   name, stated, offset, actual);
}

static bool reply(BtResponse *response, const char *status, const char *message, int64_t build_id,
                  GError **error)
{
    g_autoptr(GString) xml = g_string_new(NULL);

    g_string_printf(xml, "<cdash version=\"" BT_VERSION "\"><status>%s</status><message>", status);
    bt_append_html(xml, message);
    g_string_append(xml, "</message>");
    if (bt_known(build_id))
        g_string_append_printf(xml, "<buildId>%" PRId64 "</buildId>", build_id);
    g_string_append(xml, "</cdash>\n");
    return bt_response_set_text(response, "text/xml; charset=utf-8", xml->str, error);
}

static void keep_build_id(void *build_id, const char *input_name G_GNUC_UNUSED,
                          const char *kind G_GNUC_UNUSED, BtReceipt receipt)
{
    *(int64_t *)build_id = receipt.build_id;
}

static bool submit(const BtCall *call, GError **error)
{
    g_autoptr(BtParams) params = bt_params_new("");
    g_autofree char *name =
        g_utf8_make_valid(bt_or(bt_request_query(call->request, "FileName"), "submission"), -1);
    int64_t build_id = BT_UNKNOWN;

    bt_params_declare(params, query);
    if (!bt_request_read_params(call->request, params, BT_QUERY_SKIP_UNKNOWN, error))
        return false;

    const char *md5 = bt_request_query(call->request, "MD5"); /* an upload spells it md5 */
    if (md5 && !check_md5(call->request->body, name, md5, error))
        return false;
    if (bt_upload_is_handshake(call->request))
        return bt_upload_answer(call, error);

    const BtImportOptions options = {
        .project = bt_params_get(params, "project"),
        .branch = bt_params_get(params, "branch"),
        .commit = bt_params_get(params, "commit"),
        .start_ms = BT_UNKNOWN,
        .fallback.site = bt_params_get(params, "site"),
        .fallback.name = bt_params_get(params, "build"),
        .fallback.stamp = bt_params_get(params, "stamp"),
        .fallback.subproject = bt_params_get(params, "subproject"),
        .trust_build_id = true,
        .stored = keep_build_id,
        .context = &build_id,
    };
    bool taken = false;
    if (!bt_upload_take_unread(call, &options, &taken, &build_id, error))
        return false;
    /* No message: CTest takes the word "error" anywhere in a good reply for a failure. */
    return (taken || bt_call_import_body(call, name, &options, error)) &&
           reply(call->response, "OK", "", build_id, error);
}

static void refuse(BtResponse *response, const char *message)
{
    reply(response, "ERROR", message, BT_UNKNOWN, NULL);
}

/* Under any prefix, so that /CDash/submit.php needs only its host changed. */
const BtRoute bt_route_submit = {
    .pattern = "*/submit.php",
    .methods = BT_CHOICES("PUT", "POST"),
    .access = BT_STORE_WRITE,
    .shown = "/submit.php",
    .summary = "Receive CTest's submissions",
    .handle = submit,
    .refuse = refuse,
};
