/* POST /api/decisions: accepts a regression, or renames, merges or retires a job. */
#include "store/decide.h"

#include "formats/decision.h"
#include "formats/json_read.h"
#include "server/route.h"
#include "store/acceptances.h"

static const BtParamSpec query[] = {{"project", "NAME"}, {NULL}};

static BtDecision *read_body(const BtCall *call, GError **error)
{
    if (bt_spool_size(call->request->body) > BT_MAX_FORM_BYTES) {
        bt_fail(error, BT_ERROR_LIMIT, "a decision may have at most %d bytes", BT_MAX_FORM_BYTES);
        return NULL;
    }
    g_autoptr(GString) text = bt_spool_head(call->request->body, BT_MAX_FORM_BYTES, error);
    g_autoptr(json_t) body = text ? bt_json_parse(text->str, text->len, error) : NULL;

    return body ? bt_decision_from_json(body, 0, error) : NULL;
}

static bool post_decision(const BtCall *call, GError **error)
{
    g_autoptr(BtParams) params = bt_params_new("");

    bt_params_declare(params, query);
    if (!bt_request_read_params(call->request, params, BT_QUERY_REFUSE_UNKNOWN, error))
        return false;
    g_autofree BtDecision *decision = read_body(call, error);
    g_autoptr(BtLease) lease = decision ? bt_call_lease(call, BT_STORE_WRITE, error) : NULL;
    if (!lease)
        return false;
    decision->project = bt_or(bt_params_get(params, "project"),
                              call->caller->token ? call->caller->token->project : NULL);

    if (decision->kind == BT_DECISION_ACCEPT) {
        g_autofree BtDecision *given = g_steal_pointer(&decision);
        if (!(decision = bt_store_resolve_acceptance(lease->store, given, error)))
            return false;
    }

    return bt_store_decide(lease->store, decision, error) &&
           bt_response_set_text(call->response, BT_MEDIA_JSON, "{}\n", error);
}

const BtRoute bt_route_decisions = {
    .pattern = "/api/decisions",
    .methods = BT_CHOICES("POST"),
    .access = BT_STORE_WRITE,
    .shown = "/api/decisions",
    .summary = "Accept a regression, rename, merge or retire a job, or undo that",
    .handle = post_decision,
};
