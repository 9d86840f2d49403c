/* Writes the response. A writer that fails returns false, and the nearest value that may be null
 * cuts the text back to where it began. */
#include "base/number.h"
#include "base/text.h"
#include "graphql/run.h"
#include "graphql/validate.h"

#include <inttypes.h>
#include <string.h>

#define MAX_RESPONSE_BYTES ((size_t)BT_GQL_MAX_RESPONSE_MIB << 20)

/* g_string_append_len is a call into the library, which shows at millions of short pieces. */
static inline void put(GString *out, const char *text, size_t length)
{
    if (out->len + length >= out->allocated_len) {
        g_string_append_len(out, text, (gssize)length);
        return;
    }
    memcpy(out->str + out->len, text, length);
    out->len += length;
    out->str[out->len] = '\0';
}

static void add_location(json_t *error, BtGqlLocation at)
{
    if (!json_object_get(error, "locations"))
        json_object_set_new(error, "locations", json_array());
    json_array_append_new(json_object_get(error, "locations"),
                          json_pack("{sisi}", "line", at.line, "column", at.column));
}

/* Returns how many of the open lists' indexes it used. */
static int append_path(const BtGqlRun *run, const BtGqlNode *node, json_t *path)
{
    if (!node->parent)
        return 0;

    int used = append_path(run, node->parent, path);
    json_array_append_new(path, json_string(node->key));
    for (const BtGqlTypeRef *ref = node->call.field->type; ref->kind != BT_GQL_REF_NAMED;
         ref = ref->of) {
        if (ref->kind == BT_GQL_REF_LIST && used < run->open_lists)
            json_array_append_new(path, json_integer((json_int_t)run->path[used++]));
    }
    return used;
}

/* Moves run->failure to the errors, and returns false. */
static bool report_failure(BtGqlRun *run, const BtGqlNode *node)
{
    json_t *error = g_steal_pointer(&run->failure);

    if (json_array_size(run->errors) < BT_GQL_MAX_ERRORS) {
        const BtGqlSelection *selection = node->selections->pdata[0];
        json_t *path = json_array();

        add_location(error, selection->at);
        append_path(run, node, path);
        json_object_set_new(error, "path", path);
        json_array_append(run->errors, error);
    }
    json_decref(error);
    bt_gql_spend(run, BT_GQL_ALLOCATION_COST);
    return false;
}

static bool write_value(BtGqlRun *run, BtGqlNode *node, const BtGqlTypeRef *type,
                        const BtGqlResult *value);

static bool write_object(BtGqlRun *run, BtGqlNode *node, const void *object)
{
    guint kept = run->temporaries->len;

    if (!node->children)
        bt_gql_plan_children(run, node);
    put(run->out, "{", 1);
    for (guint i = 0; i < node->children->len && !run->refusal; i++) {
        BtGqlNode *child = node->children->pdata[i];
        BtGqlResult value = child->resolve(&child->call, object);

        put(run->out, child->prefix->str, child->prefix->len);
        bool written = write_value(run, child, child->call.field->type, &value);
        if (run->temporaries->len > kept)
            g_ptr_array_set_size(run->temporaries, (int)kept);
        if (!written)
            return false;
    }
    put(run->out, "}", 1);
    return true;
}

static BtGqlResult item_of(const BtGqlNode *node, const BtGqlResult *list, size_t index)
{
    if (list->kind == BT_GQL_IS_STRUCTS)
        return bt_gql_object((const char *)list->pointer + index * list->stride);

    const void *item = ((const void *const *)list->pointer)[index];
    return node->type->kind == BT_GQL_OBJECT ? bt_gql_object(item) : bt_gql_string(item);
}

static bool write_list(BtGqlRun *run, BtGqlNode *node, const BtGqlTypeRef *type,
                       const BtGqlResult *list)
{
    const BtGqlTypeRef *item_type = bt_gql_ref_nullable(type)->of;
    size_t *index = &run->path[run->open_lists++];
    bool written = true;

    put(run->out, "[", 1);
    for (*index = 0; written && *index < list->count; ++*index) {
        BtGqlResult item = item_of(node, list, *index);

        if (*index)
            put(run->out, ",", 1);
        written = write_value(run, node, item_type, &item);
    }
    put(run->out, "]", 1);
    run->open_lists--;
    return written;
}

static bool write_integer(BtGqlRun *run, BtGqlNode *node, int64_t value)
{
    size_t quotes = node->integer_form == BT_GQL_AS_ID;

    if (node->integer_form == BT_GQL_AS_INT32 && (value < INT32_MIN || value > INT32_MAX)) {
        bt_gql_fail(&node->call, NULL, "Int cannot represent %" PRId64 ", which is past 32 bits.",
                    value);
        return report_failure(run, node);
    }
    put(run->out, "\"", quotes);
    bt_append_int(run->out, value);
    put(run->out, "\"", quotes);
    return true;
}

/* Returns false for null, and for a failure, which it has reported. */
static bool write_present(BtGqlRun *run, BtGqlNode *node, const BtGqlTypeRef *type,
                          const BtGqlResult *value)
{
    if (run->failure)
        return report_failure(run, node);
    switch (value->kind) {
    case BT_GQL_IS_BOOL:
        g_string_append(run->out, value->integer ? "true" : "false");
        return true;
    case BT_GQL_IS_INT:
        return write_integer(run, node, value->integer);
    case BT_GQL_IS_FLOAT:
        if (!isfinite(value->real))
            break;
        bt_append_double(run->out, value->real);
        return true;
    case BT_GQL_IS_STRING:
        bt_append_json_string(run->out, value->pointer);
        return true;
    case BT_GQL_IS_OBJECT:
        return write_object(run, node, value->pointer);
    case BT_GQL_IS_POINTERS:
    case BT_GQL_IS_STRUCTS:
        return write_list(run, node, type, value);
    case BT_GQL_IS_NULL:
        break;
    }
    if (type->kind != BT_GQL_REF_NON_NULL)
        return false;
    bt_gql_fail(&node->call, NULL, "Cannot return null for non-nullable field \"%s.%s\".",
                node->parent->type->name, node->call.field->name);
    return report_failure(run, node);
}

static bool write_value(BtGqlRun *run, BtGqlNode *node, const BtGqlTypeRef *type,
                        const BtGqlResult *value)
{
    size_t start = run->out->len;

    if (start > MAX_RESPONSE_BYTES)
        run->refusal = "The response is larger than the limit; ask for fewer rows or fields.";
    if (!bt_gql_spend(run, node->cost))
        return false;
    if (write_present(run, node, type, value))
        return true;
    if (type->kind == BT_GQL_REF_NON_NULL || run->refusal)
        return false;
    /* Text that is taken back escapes the bound on the response, so it is charged instead. */
    bt_gql_spend(run, (int64_t)((run->out->len - start) / sizeof(int64_t)));
    g_string_append(g_string_truncate(run->out, start), "null");
    return true;
}

static int append_dumped(const char *bytes, size_t size, void *out)
{
    put(out, bytes, size);
    return 0;
}

static void write_errors(GString *out, const json_t *errors)
{
    g_string_append(out, "\"errors\":");
    json_dump_callback(errors, append_dumped, out, JSON_COMPACT | JSON_PRESERVE_ORDER);
}

static void write_data(BtGqlRun *run)
{
    BtGqlNode root = {
        .type = bt_gql_schema_root(run->service->schema, run->operation->kind),
        .cost = 1,
    };
    size_t start = g_string_append(run->out, "\"data\":")->len;

    if (!write_object(run, &root, NULL))
        g_string_append(g_string_truncate(run->out, start), "null");
    if (json_array_size(run->errors))
        write_errors(g_string_append_c(run->out, ','), run->errors);
    bt_gql_node_clear(&root);
}

static void write_request_errors(GString *out, const GPtrArray *errors)
{
    json_t *list = json_array();

    for (guint i = 0; i < errors->len; i++) {
        const BtGqlError *each = errors->pdata[i];
        g_autofree char *message = g_utf8_make_valid(each->message, -1);
        json_t *error = json_pack("{ss}", "message", message);

        for (guint j = 0; j < each->locations->len; j++)
            add_location(error, g_array_index(each->locations, BtGqlLocation, j));
        json_array_append_new(list, error);
    }
    write_errors(out, list);
    json_decref(list);
}

static const BtGqlOperation *choose_operation(const BtGqlDocument *document, const char *name,
                                              GPtrArray *errors)
{
    const BtGqlOperation *operation = document->operations;

    if (!name && (!operation || operation->next)) {
        bt_gql_errors_add(errors, NULL, "Give operationName to choose among the operations.");
        return NULL;
    }
    while (name && operation && !bt_equal(operation->name, name))
        operation = operation->next;
    if (!operation)
        bt_gql_errors_add(errors, NULL, "Unknown operation named \"%s\".", name);
    return operation;
}

static void run_request(BtGqlRun *run, GPtrArray *errors)
{
    const BtGqlRequest *request = run->request;
    g_autoptr(BtGqlDocument) document = bt_gql_parse(request->query, request->query_length, errors);

    if (!document || !bt_gql_validate(run->service->schema, document, errors))
        return;
    run->document = document;
    run->operation = choose_operation(document, request->operation_name, errors);
    if (!run->operation || !bt_gql_read_variables(run, errors))
        return;
    write_data(run);
    if (run->refusal)
        bt_gql_errors_add(errors, &run->operation->at, "%s", run->refusal);
}

void bt_gql_execute(const BtGqlService *service, const BtGqlRequest *request, int64_t *budget,
                    GString *out)
{
    g_autoptr(GPtrArray) errors = bt_gql_errors_new();
    g_autoptr(GPtrArray) temporaries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) scratch = g_string_new(NULL);
    size_t start = g_string_append_c(out, '{')->len;
    BtGqlRun run = {
        .service = service,
        .request = request,
        .variables = json_object(),
        .budget = *budget,
        .out = out,
        .scratch = scratch,
        .temporaries = temporaries,
        .errors = json_array(),
    };

    run_request(&run, errors);
    if (errors->len)
        write_request_errors(g_string_truncate(out, start), errors);
    g_string_append_c(out, '}');
    *budget = run.budget;
    json_decref(run.variables);
    json_decref(run.errors);
    json_decref(run.failure);
}
