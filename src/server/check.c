/* `check` over HTTP, of stored builds or of a body that is not stored. */
#include "base/text.h"
#include "server/compress.h"
#include "server/route.h"
#include "views/check/request.h"
#include "views/choice.h"

static const BtParamSpec query[] = {
    BT_CHECK_PARAMS, {"head", "SHA"}, {"fork", "SHA"}, {"filename", "NAME"}, {NULL},
};

static bool import_body(const BtCall *call, const BtCheckRequest *request, GError **error)
{
    BtImportOptions options = {.stored = bt_check_note_build, .context = request->imported};

    if (bt_params_get(request->params, "build"))
        return bt_fail(error, BT_ERROR_USAGE, "give build or a body, not both");
    return bt_import_options_read(&options, request->params, error) &&
           bt_call_import_body_into(call, request->own, request->input_name, &options, error);
}

static bool check(const BtCall *call, GError **error)
{
    bool has_body = bt_equal(call->request->method, "POST");
    g_autoptr(BtParams) params = bt_params_new("");

    bt_params_declare(params, query);
    bt_params_declare(params, bt_choice_params);
    if (!bt_request_read_params(call->request, params, BT_QUERY_REFUSE_UNKNOWN, error))
        return false;

    /* A body is held in memory, so it takes an import's slot. The caller's scope only reads. */
    g_autoptr(BtLease) lease =
        bt_call_lease(call, has_body ? BT_STORE_WRITE : BT_STORE_READ, error);
    if (!lease)
        return false;
    g_autoptr(BtStore) own =
        has_body ? bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, error) : NULL;
    g_autoptr(GHashTable) imported = has_body ? g_hash_table_new(NULL, NULL) : NULL;
    const BtCheckRequest request = {
        .params = params,
        .history = lease->store,
        .own = own,
        .imported = imported,
        .input_name = bt_or(bt_params_get(params, "filename"), "body"),
        .head_commit = bt_params_get(params, "head"),
        .fork_commit = bt_params_get(params, "fork"),
    };
    if (has_body && (!own || !import_body(call, &request, error)))
        return false;

    g_autoptr(BtCheckAnswer) answer = bt_check_answer(&request, error);
    g_autofree char *json = answer ? bt_check_answer_to_json(answer) : NULL;
    if (!json || !bt_response_set_text(call->response, BT_MEDIA_JSON, json, error))
        return false;
    bt_response_compress(call->request, call->response);
    return true;
}

const BtRoute bt_route_check = {
    .pattern = "/api/check",
    .methods = BT_CHOICES("GET", "POST"),
    .access = BT_STORE_READ,
    .takes_upload = true,
    .shown = "/api/check",
    .summary = "Check a stored build, or the body without storing it",
    .handle = check,
};
