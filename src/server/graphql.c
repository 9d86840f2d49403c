/* CDash's GraphQL endpoint: one request or a batch of them, as JSON. */
#include "cdash/graphql/graphql.h"

#include "base/text.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "server/route.h"

#include <string.h>

enum { MAX_BODY_BYTES = 1 << 20, MAX_BATCH = 100 };

static bool is_blank(const json_t *value)
{
    const char *text = json_string_value(value);

    return text && !text[strspn(text, " \t\n\v\f\r")];
}

/* CDash reads a blank string as null. */
static void clear_blanks(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (is_blank(json_array_get(value, i)))
            json_array_set_new(value, i, json_null());
        clear_blanks(json_array_get(value, i));
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        if (is_blank(json_object_iter_value(at)))
            json_object_iter_set_new(value, at, json_null());
        clear_blanks(json_object_iter_value(at));
    }
}

/* A form on another site can send neither a JSON media type nor this header. */
static bool is_from_script(const BtRequest *request)
{
    g_autofree char *type =
        g_ascii_strdown(bt_or(bt_request_header(request, "Content-Type"), ""), -1);

    type[strcspn(type, "; \t")] = '\0';
    return bt_equal(type, BT_MEDIA_JSON) || g_str_has_suffix(type, "+json") ||
           bt_equal(bt_request_header(request, "X-Requested-With"), "XMLHttpRequest");
}

static bool check_request(const BtRequest *request, GError **error)
{
    if (!is_from_script(request))
        return bt_fail(error, BT_ERROR_USAGE, "the Content-Type must be " BT_MEDIA_JSON);
    if (bt_spool_size(request->body) > MAX_BODY_BYTES)
        return bt_fail(error, BT_ERROR_LIMIT, "a GraphQL request may have at most %d bytes",
                       MAX_BODY_BYTES);
    return true;
}

static json_t *read_body(const BtRequest *request, GError **error)
{
    static const char bom[] = "\xEF\xBB\xBF";
    g_autoptr(GString) text = bt_spool_head(request->body, MAX_BODY_BYTES, error);

    if (!text)
        return NULL;

    size_t skipped = g_str_has_prefix(text->str, bom) ? strlen(bom) : 0;
    json_t *body = bt_json_parse(text->str + skipped, text->len - skipped, error);
    if (!body)
        g_prefix_error(error, "the body is not JSON: line ");
    return body;
}

/* The member `name`, or NULL if it is absent or null. */
static json_t *member(const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);

    return json_is_null(value) ? NULL : value;
}

static const char *request_error(const json_t *operation)
{
    const json_t *variables = member(operation, "variables");
    const json_t *name = member(operation, "operationName");

    if (!json_is_string(member(operation, "query")))
        return "The request must have a \"query\", as a string.";
    /* PHP clients spell an empty object as []. */
    if (variables && !json_is_object(variables) &&
        !(json_is_array(variables) && !json_array_size(variables)))
        return "The request's \"variables\" must be an object.";
    if (name && !json_is_string(name))
        return "The request's \"operationName\" must be a string.";
    return NULL;
}

static void answer_one(const BtCall *call, const json_t *operation, BtCdashContext *context,
                       int64_t *budget, GString *out)
{
    const char *fault = request_error(operation);
    const BtGqlRequest request = {
        .query = json_string_value(member(operation, "query")),
        .query_length = json_string_length(member(operation, "query")),
        .operation_name = json_string_value(member(operation, "operationName")),
        .variables = member(operation, "variables"),
        .trims_strings = true,
        .context = context,
        .spool = call->response->body,
    };

    if (fault) {
        g_autoptr(json_t) refusal = json_pack("{s[{ss}]}", "errors", "message", fault);
        bt_json_append(out, refusal);
    } else {
        bt_gql_execute(bt_cdash_schema(), &request, budget, out);
    }
}

static bool answer_all(const BtCall *call, const json_t *body, GString *out, GError **error)
{
    if (json_array_size(body) > MAX_BATCH)
        return bt_fail(error, BT_ERROR_LIMIT, "a batch may have at most %d requests", MAX_BATCH);

    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_READ, error);
    if (!lease)
        return false;

    g_autoptr(BtCdashContext) context = bt_cdash_context_new(lease->store);
    int64_t budget = BT_GQL_MAX_COST;
    if (!json_array_size(body)) {
        answer_one(call, body, context, &budget, out);
        return true;
    }
    BtJsonWriter *answers = bt_json_begin_array(out);
    for (size_t i = 0; i < json_array_size(body); i++)
        answer_one(call, json_array_get(body, i), context, &budget, bt_json_next(answers, NULL));
    bt_json_end(answers);
    return true;
}

static bool post_graphql(const BtCall *call, GError **error)
{
    g_autoptr(json_t) body =
        check_request(call->request, error) ? read_body(call->request, error) : NULL;
    g_autoptr(GString) out = g_string_new(NULL);

    clear_blanks(body);
    bool answered = body && answer_all(call, body, out, error);
    call->response->media_type = BT_MEDIA_JSON;
    return answered && bt_spool_write(call->response->body, out->str, out->len, error);
}

static void refuse(BtResponse *response, const char *message)
{
    /* CDash answers a GET with 400. */
    if (response->status == BT_HTTP_METHOD_NOT_ALLOWED)
        response->status = BT_HTTP_BAD_REQUEST;
    bt_refuse_as_cdash(response, message);
}

const BtRoute bt_route_graphql = {
    .pattern = "*/graphql",
    .methods = BT_CHOICES("POST"),
    .access = BT_STORE_READ,
    .shown = "/graphql",
    .summary = "Answer queries in CDash's GraphQL schema",
    .handle = post_graphql,
    .refuse = refuse,
};
