/* The REST API: the views, and `import`. */
#include "base/text.h"
#include "formats/json_write.h"
#include "server/compress.h"
#include "server/route.h"
#include "views/run.h"
#include "views/views.h"

#include <inttypes.h>
#include <string.h>

#define VIEW_PREFIX "/api/"

static bool write_to_spool(void *spool, const void *bytes, size_t size, GError **error)
{
    return bt_spool_write(spool, bytes, size, error);
}

static bool get_view(const BtCall *call, GError **error)
{
    const char *name = call->request->path + strlen(VIEW_PREFIX);
    const BtView *view = bt_view_find(name);
    g_autoptr(BtParams) params = bt_params_new("");

    if (!view)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no view '%s'; GET / lists them", name);
    bt_view_declare_params(view, params);
    if (!bt_request_read_params(call->request, params, BT_QUERY_REFUSE_UNKNOWN, error))
        return false;

    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_READ, error);
    BtViewOutput output = {
        .write = write_to_spool,
        .context = call->response->body,
        .default_format = "json",
        .wants_hint = true,
    };
    if (!lease || !bt_view_run(view, lease->store, params, &output, error))
        return false;
    g_autofree char *hint = output.hint;
    g_autofree char *escaped = hint ? g_uri_escape_string(hint, " ';()?", false) : NULL;
    if (escaped)
        bt_response_set_header(call->response, BT_HINT_HEADER, escaped);
    call->response->media_type = output.media_type;
    bt_response_compress(call->request, call->response);
    return true;
}

const BtRoute bt_route_view = {
    .pattern = VIEW_PREFIX "*",
    .methods = BT_CHOICES("GET"),
    .access = BT_STORE_READ,
    .shown = VIEW_PREFIX "VIEW",
    .summary = "Give a view's rows; its flags are the query's parameters",
    .handle = get_view,
};

static const BtParamSpec import_query[] = {
    {"project", "NAME"}, {"site", "NAME"},     {"name", "NAME"},
    {"group", "NAME"},   {"commit", "SHA"},    {"branch", "NAME"},
    {"start", "TIME"},   {"filename", "NAME"}, {NULL},
};

static void append_receipt(void *context, const char *input_name G_GNUC_UNUSED, const char *kind,
                           BtReceipt receipt)
{
    BtJsonWriter *row = bt_json_begin_object(bt_json_next(context, NULL));

    bt_json_put(row, "build", bt_int(receipt.build_id));
    bt_json_put(row, "kind", bt_text(kind));
    bt_json_put_bool(row, "duplicate", receipt.duplicate);
    if (receipt.new_since_ms)
        bt_json_put(row, "new_since_ms", bt_int(receipt.new_since_ms));
    bt_json_end(row);
}

static bool post_import(const BtCall *call, GError **error)
{
    g_autoptr(BtParams) params = bt_params_new("");
    g_autoptr(GString) rows = g_string_new(NULL);
    BtImportOptions options = {.stored = append_receipt};

    bt_params_declare(params, import_query);
    if (!bt_request_read_params(call->request, params, BT_QUERY_REFUSE_UNKNOWN, error))
        return false;
    if (!bt_import_options_read(&options, params, error))
        return false;

    options.context = bt_json_begin_array(rows);
    bool ok = bt_call_import_body(call, bt_or(bt_params_get(params, "filename"), "body"), &options,
                                  error);
    g_string_append_c(bt_json_end(options.context), '\n');
    return ok && bt_response_set_text(call->response, BT_MEDIA_JSON, rows->str, error);
}

const BtRoute bt_route_import = {
    .pattern = "/api/import",
    .methods = BT_CHOICES("POST"),
    .access = BT_STORE_WRITE,
    .shown = "/api/import",
    .summary = "Store a file of any format that `buildtrend import` reads",
    .handle = post_import,
};
