/* Writes the response. A writer that fails returns false, and the nearest value that may be null
 * truncates the output to where it began. */
#include "graphql/execute.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/json_write.h"
#include "graphql/coerce.h"
#include "graphql/plan.h"
#include "graphql/validate.h"

#include <inttypes.h>
#include <string.h>

#define MAX_RESPONSE_BYTES ((int64_t)BT_GQL_MAX_RESPONSE_MIB << 20)

enum { HELD_BYTES = 64 << 10 };

static int64_t spooled_size(const BtGqlRun *run)
{
    return run->request->spool ? bt_spool_size(run->request->spool) : 0;
}

static int64_t written_size(const BtGqlRun *run)
{
    return spooled_size(run) + (int64_t)run->out->len;
}

static GString *truncate_output(BtGqlRun *run, int64_t size)
{
    if (size <= spooled_size(run) && run->request->spool)
        bt_spool_truncate(run->request->spool, size);
    return g_string_truncate(run->out, (size_t)(size - spooled_size(run)));
}

static void make_room(BtGqlRun *run)
{
    BtSpool *spool = run->request->spool;

    if (written_size(run) > MAX_RESPONSE_BYTES)
        bt_fail(&run->refusal, BT_ERROR_LIMIT,
                "The response is larger than the limit of %d MiB; ask for fewer rows or fields.",
                BT_GQL_MAX_RESPONSE_MIB);
    else if (spool && bt_spool_write(spool, run->out->str, run->out->len, &run->refusal))
        g_string_truncate(run->out, 0);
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

/* Where a value goes: `key` is NULL in a list. */
typedef struct {
    BtJsonWriter *writer;
    const char *key;
} Place;

static bool write_value(BtGqlRun *run, BtGqlNode *node, const BtGqlTypeRef *type,
                        const BtGqlResult *value, Place place);

static bool write_object(BtGqlRun *run, BtGqlNode *node, const void *object)
{
    guint kept = run->temporaries->len;
    BtJsonWriter *members = bt_json_begin_object(run->out);
    bool written = true;

    if (!node->children)
        bt_gql_plan_children(run, node);
    for (guint i = 0; written && i < node->children->len && !run->refusal; i++) {
        BtGqlNode *child = node->children->pdata[i];
        BtGqlResult value = child->resolve(&child->call, object);

        written =
            write_value(run, child, child->call.field->type, &value, (Place){members, child->key});
        if (run->temporaries->len > kept)
            g_ptr_array_set_size(run->temporaries, (int)kept);
    }
    bt_json_end(members);
    return written;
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
    BtJsonWriter *items = bt_json_begin_array(run->out);

    for (*index = 0; written && *index < list->count; ++*index) {
        BtGqlResult item = item_of(node, list, *index);

        written = write_value(run, node, item_type, &item, (Place){items});
    }
    bt_json_end(items);
    run->open_lists--;
    return written;
}

/* An ID lasts as long as run->scratch. */
static BtValue scalar_of(BtGqlRun *run, BtGqlNode *node, const BtGqlResult *value)
{
    if (value->kind == BT_GQL_IS_STRING)
        return bt_text(value->pointer);
    if (value->kind != BT_GQL_IS_INT)
        return value->kind == BT_GQL_IS_FLOAT ? bt_real(value->real) : bt_null();
    if (node->integer_form == BT_GQL_AS_ID) {
        bt_append_int(g_string_truncate(run->scratch, 0), value->integer);
        return bt_text(run->scratch->str);
    }
    if (node->integer_form == BT_GQL_AS_INT32 &&
        (value->integer < INT32_MIN || value->integer > INT32_MAX))
        bt_gql_fail(&node->call, NULL, "Int cannot represent %" PRId64 ", which is past 32 bits.",
                    value->integer);
    return (BtValue){.type = BT_INT, .integer = value->integer};
}

/* Returns false for null, and for a failure, which it has reported. */
static bool write_scalar(BtGqlRun *run, BtGqlNode *node, const BtGqlTypeRef *type,
                         const BtGqlResult *value, Place place)
{
    BtValue scalar = run->failure ? bt_null() : scalar_of(run, node, value);
    bool is_null = scalar.type == BT_NULL && value->kind != BT_GQL_IS_BOOL;

    if (!run->failure && is_null && type->kind == BT_GQL_REF_NON_NULL)
        bt_gql_fail(&node->call, NULL, "Cannot return null for non-nullable field \"%s.%s\".",
                    node->parent->type->name, node->call.field->name);
    if (run->failure) {
        bt_json_put(place.writer, place.key, bt_null());
        return report_failure(run, node);
    }
    if (value->kind == BT_GQL_IS_BOOL)
        bt_json_put_bool(place.writer, place.key, value->integer != 0);
    else
        bt_json_put(place.writer, place.key, scalar);
    return !is_null;
}

static bool write_value(BtGqlRun *run, BtGqlNode *node, const BtGqlTypeRef *type,
                        const BtGqlResult *value, Place place)
{
    bool is_list = value->kind == BT_GQL_IS_POINTERS || value->kind == BT_GQL_IS_STRUCTS;
    bool is_nullable = type->kind != BT_GQL_REF_NON_NULL;

    if (run->out->len > HELD_BYTES && !run->refusal)
        make_room(run);
    if (!bt_gql_spend(run, node->cost))
        return false;
    if (run->failure || (!is_list && value->kind != BT_GQL_IS_OBJECT))
        return write_scalar(run, node, type, value, place) || (is_nullable && !run->refusal);

    bt_json_next(place.writer, place.key);
    int64_t start = written_size(run);
    if (is_list ? write_list(run, node, type, value) : write_object(run, node, value->pointer))
        return true;
    if (!is_nullable || run->refusal)
        return false;
    /* Truncated text does not count towards the response limit, so it is charged instead. */
    bt_gql_spend(run, (written_size(run) - start) / (int64_t)sizeof(int64_t));
    bt_json_append_value(truncate_output(run, start), bt_null());
    return true;
}

static void write_data(BtGqlRun *run)
{
    BtGqlNode root = {
        .type = bt_gql_schema_root(run->schema, run->operation->kind),
        .cost = 1,
    };
    BtJsonWriter *response = bt_json_begin_object(run->out);

    bt_json_next(response, "data");
    int64_t start = written_size(run);
    if (!write_object(run, &root, NULL))
        bt_json_append_value(truncate_output(run, start), bt_null());
    if (json_array_size(run->errors))
        bt_json_append_in_order(bt_json_next(response, "errors"), run->errors);
    bt_json_end(response);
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
    g_autoptr(json_t) response = json_pack("{so}", "errors", list);
    bt_json_append_in_order(out, response);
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

    if (!document || !bt_gql_validate(run->schema, document, errors))
        return;
    run->document = document;
    run->operation = choose_operation(document, request->operation_name, errors);
    if (!run->operation || !bt_gql_read_variables(run, errors))
        return;
    write_data(run);
    if (run->refusal)
        bt_gql_errors_add(errors, &run->operation->at, "%s", run->refusal->message);
}

void bt_gql_execute(const BtGqlSchema *schema, const BtGqlRequest *request, int64_t *budget,
                    GString *out)
{
    g_autoptr(GPtrArray) errors = bt_gql_errors_new();
    g_autoptr(GPtrArray) temporaries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) scratch = g_string_new(NULL);
    BtGqlRun run = {
        .schema = schema,
        .request = request,
        .variables = json_object(),
        .budget = *budget,
        .out = out,
        .scratch = scratch,
        .temporaries = temporaries,
        .errors = json_array(),
    };
    int64_t start = written_size(&run);

    run_request(&run, errors);
    if (errors->len)
        write_request_errors(truncate_output(&run, start), errors);
    *budget = run.budget;
    json_decref(run.variables);
    json_decref(run.errors);
    json_decref(run.failure);
    g_clear_error(&run.refusal);
}
