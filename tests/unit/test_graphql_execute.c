/* The executor, on a small schema. Expected JSON is spelled with ' for ". */
#include "graphql/execute.h"

#include "base/deadline.h"
#include "graphql/introspect.h"
#include "graphql/resolver.h"
#include "graphql/sdl.h"

#include <string.h>

static const char sdl[] = "type Query { item: Item, items(count: Int = 2): [Item]!, unbound: Int,"
                          "  echo(id: ID, ratio: Float, filter: Filter, even: Even): String }"
                          "type Item { id: ID!, next: Item, size: Int, first: Int!, broken: Int,"
                          "  items(count: Int): [Item]! }"
                          "input Filter { order: Order = ASC, any: [Filter!], text: String }"
                          "enum Order { ASC DESC } scalar Even";

static BtGqlSchema *schema;

static BtGqlResult resolve_item(BtGqlCall *call G_GNUC_UNUSED, const void *object G_GNUC_UNUSED)
{
    static const int64_t item = 7;

    return bt_gql_object(&item);
}

static BtGqlResult resolve_items(BtGqlCall *call, const void *object G_GNUC_UNUSED)
{
    size_t count = (size_t)json_integer_value(json_object_get(call->arguments, "count"));
    int64_t *items = bt_gql_alloc(call, count * sizeof *items);

    for (size_t i = 0; i < count; i++)
        items[i] = (int64_t)i;
    return bt_gql_structs(items, count, sizeof *items);
}

static BtGqlResult resolve_number(BtGqlCall *call, const void *object)
{
    int64_t number = *(const int64_t *)object;

    if (g_str_equal(call->field->name, "first") && number)
        return bt_gql_null();
    return bt_gql_int(g_str_equal(call->field->name, "size") ? number << 31 : number);
}

static BtGqlResult resolve_broken(BtGqlCall *call, const void *object G_GNUC_UNUSED)
{
    return bt_gql_fail(call, json_pack("{si}", "code", 3), "No.");
}

static BtGqlResult resolve_echo(BtGqlCall *call, const void *object G_GNUC_UNUSED)
{
    g_autofree char *text = json_dumps(call->arguments, JSON_COMPACT | JSON_SORT_KEYS);

    return bt_gql_string(g_string_append(bt_gql_scratch(call), g_strdelimit(text, "\"", '`'))->str);
}

static json_t *read_even(json_t *input)
{
    return json_is_integer(input) && json_integer_value(input) % 2 == 0 ? json_incref(input) : NULL;
}

static char *run(const char *query, const char *variables, const char *operation)
{
    g_autofree char *json = g_strdelimit(g_strdup(variables ? variables : "{}"), "'", '"');
    BtGqlRequest request = {query, strlen(query), operation, json_loads(json, 0, NULL), true, NULL};
    GString *out = g_string_new(NULL);
    g_autoptr(BtSpool) spool = bt_spool_new();
    int64_t budget = 1000000;

    request.spool = spool;
    bt_gql_execute(schema, &request, &budget, out);
    g_autoptr(GString) front = bt_spool_head(spool, G_MAXINT, NULL);
    g_assert_cmpuint(out->len, <, 100000);
    g_string_prepend(out, front->str);
    json_decref(request.variables);
    return g_strdelimit(g_string_free(out, FALSE), "\"", '\'');
}

static void test_answers(void)
{
    static const struct {
        const char *query, *answer, *variables, *operation;
    } cases[] = {
        {"{ a: item { id ...F ... on Item { next { id } } } } "
         "fragment F on Item { id next { __typename } }",
         "{'data':{'a':{'id':'7','next':{'__typename':'Item','id':'7'}}}}"},
        {"query($on: Boolean!) { item { a: id @skip(if: $on) b: id @include(if: $on) } }",
         "{'data':{'item':{'b':'7'}}}", "{'on':true}"},
        {"{ echo(ratio: 1.5e1) }", "{'data':{'echo':'{`ratio`:15.0}'}}"},
        {"query A { unbound } query B { __typename }", "{'data':{'__typename':'Query'}}", NULL,
         "B"},
        {"query($id: ID, $r: Float = 2, $t: String) "
         "{ echo(id: $id, ratio: $r, filter: {text: $t, any: {text: \" x \"}}) }",
         "{'data':{'echo':'{`filter`:{`any`:[{`order`:`ASC`,`text`:`x`}],`order`:`ASC`},"
         "`id`:`5`,`ratio`:2.0}'}}",
         "{'id':5}"},
        {"{ items { first } }",
         "{'data':{'items':[{'first':0},null]},'errors':[{'message':'Cannot return null for "
         "non-nullable field \\'Item.first\\'.','locations':[{'line':1,'column':11}],"
         "'path':['items',1,'first']}]}"},
        {"{ item { broken } }",
         "{'data':{'item':{'broken':null}},'errors':[{'message':'No.','extensions':{'code':3},"
         "'locations':[{'line':1,'column':10}],'path':['item','broken']}]}"},
        {"{ __type(name: \"Filter\") { kind fields { name } inputFields { defaultValue "
         "type { kind ofType { kind } } } } }",
         "{'data':{'__type':{'kind':'INPUT_OBJECT','fields':null,'inputFields':["
         "{'defaultValue':'ASC','type':{'kind':'ENUM','ofType':null}},"
         "{'defaultValue':null,'type':{'kind':'LIST','ofType':{'kind':'NON_NULL'}}},"
         "{'defaultValue':null,'type':{'kind':'SCALAR','ofType':null}}]}}}"},
        {"{ __schema { queryType { name } } __type(name: \"Item\") { fields { name } } }",
         "{'data':{'__schema':{'queryType':{'name':'Query'}},'__type':{'fields':"
         "[{'name':'id'},{'name':'next'},{'name':'size'},{'name':'first'},{'name':'broken'},{'name'"
         ":'items'}]}}}"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *answer = run(cases[i].query, cases[i].variables, cases[i].operation);
        g_assert_cmpstr(answer, ==, cases[i].answer);
    }
}

static void expect_error(const char *query, const char *variables, const char *part, bool has_data)
{
    g_autofree char *answer = run(query, variables, NULL);

    g_assert_cmpstr(strstr(answer, part) ? part : answer, ==, part);
    g_assert_cmpint(strstr(answer, "'data':") != NULL, ==, has_data);
}

static void test_errors(void)
{
    static const char filtered[] = "query($f: Filter!) { echo(filter: $f) }";

    expect_error("query A { unbound } query B { unbound }", NULL, "operationName", false);
    expect_error(filtered, NULL, "not null is required", false);
    expect_error(filtered, "{'f':{'any':[{'order':'UP'}]}}", "any: item 0: order: expected", false);
    expect_error(filtered, "{'f':{'odd':1}}", "is not defined", false);
    expect_error(filtered, "{'f':3}", "expected an object", false);
    expect_error("{ echo(id: \"\\u0000\") }", NULL, "may not hold U+0000", true);
    expect_error("query($b: Boolean = true) { unbound @skip(if: $b) }", "{'b':null}",
                 "must not be null", false);
    expect_error("{ echo(even: 3) }", NULL, "Invalid argument even", true);
    expect_error("{ item { size } }", NULL, "past 32 bits", true);
    expect_error("{ unbound }", NULL, "no resolver", true);
}

static void test_limits(void)
{
    g_autoptr(GString) deep = g_string_new("id");

    for (int i = 0; i < BT_GQL_MAX_DEPTH; i++)
        g_string_append(g_string_prepend(deep, "next{"), "}");
    g_string_append(g_string_prepend(deep, "{item{"), "}}");
    expect_error(deep->str, NULL, "deeper than the limit of 32 levels", false);
    expect_error("{ items(count: 400000) { id } }", NULL, "{'id':'399999'}]", true);
    expect_error("{ items(count: 400000) { id again: id } }", NULL,
                 "costs more than the limit of 100000000", false);
    expect_error("{ items(count: 40000) { next { next { next { id } } } } }", NULL, "costs more",
                 false);
}

/* A failure takes back text that has long gone to the spool's file. */
static void test_late_failure(void)
{
    g_autofree char *answer =
        run("{ a: item { id } b: item { items(count: 90000) { id } first } }", NULL, NULL);

    g_assert_true(g_str_has_prefix(answer, "{'data':{'a':{'id':'7'},'b':null},'errors':"));
}

static void end_at_once(BtDeadline *deadline)
{
    bt_fail(&deadline->failure, BT_ERROR_LIMIT, "too late");
}

static void test_deadline(void)
{
    BtDeadline deadline = {end_at_once};

    bt_deadline_set(&deadline);
    expect_error("{ items(count: 1000) { id } }", NULL, "too late", false);
    bt_deadline_set(NULL);
    g_error_free(deadline.failure);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    schema = bt_gql_schema_from_sdl(sdl, NULL);
    bt_gql_bind_introspection(schema);
    bt_gql_bind(schema, "Query", "item", resolve_item, NULL);
    bt_gql_bind(schema, "Query", "items", resolve_items, NULL);
    bt_gql_bind(schema, "Query", "echo", resolve_echo, NULL);
    bt_gql_bind(schema, "Item", "items", resolve_items, NULL);
    bt_gql_bind(schema, "Item", "next", resolve_item, NULL);
    bt_gql_bind(schema, "Item", "id", resolve_number, NULL);
    bt_gql_bind(schema, "Item", "size", resolve_number, NULL);
    bt_gql_bind(schema, "Item", "first", resolve_number, NULL);
    bt_gql_bind(schema, "Item", "broken", resolve_broken, NULL);
    bt_gql_bind_scalar(schema, "Even", read_even);
    g_test_add_func("/graphql/execute/answers", test_answers);
    g_test_add_func("/graphql/execute/errors", test_errors);
    g_test_add_func("/graphql/execute/limits", test_limits);
    g_test_add_func("/graphql/execute/late-failure", test_late_failure);
    g_test_add_func("/graphql/execute/deadline", test_deadline);

    int status = g_test_run();
    bt_gql_schema_free(schema);
    return status;
}
