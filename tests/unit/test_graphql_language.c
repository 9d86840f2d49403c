#include "base/error.h"
#include "graphql/sdl.h"
#include "graphql/validate.h"

#include <string.h>

static const char sdl[] =
    "type Dog { name: String friend: Dog age: Int } enum Size { BIG SMALL } scalar Any "
    "input Where { size: Size! all: [Where!] limit: Int! = 3 }"
    "type Query { dog(id: ID!): Dog find(where: Where, like: Any): Dog pets: [Dog!] "
    "  count(of: [Int!], step: Int! = 1): Int self: Query }";

static BtGqlSchema *schema;

/* `want` is part of the first error, written as "line:column message", or NULL if it is valid. */
static void assert_verdict(const char *query, const char *want)
{
    g_autoptr(GPtrArray) errors = bt_gql_errors_new();
    g_autoptr(BtGqlDocument) document = bt_gql_parse(query, strlen(query), errors);
    bool is_valid = document && bt_gql_validate(schema, document, errors);
    g_autoptr(GString) got = g_string_new(NULL);

    if (!is_valid) {
        const BtGqlError *error = errors->pdata[0];

        for (guint i = 0; i < error->locations->len; i++) {
            BtGqlLocation at = g_array_index(error->locations, BtGqlLocation, i);
            g_string_append_printf(got, "%d:%d ", at.line, at.column);
        }
        g_string_append(got, error->message);
    }
    if (want ? !strstr(got->str, want) : !is_valid)
        g_error("%.200s\nwanted: %s\ngot: %s", query, want ? want : "no error", got->str);
    g_assert_cmpuint(errors->len, <=, BT_GQL_MAX_ERRORS + 1);
}

static void test_rules(void)
{
    static const char *const cases[][2] = {
        {"\xEF\xBB\xBF# note\r{ count, }", NULL},
        {"", "1:1 Syntax Error: Unexpected <EOF>."},
        {"{\r\n dog(id: \"é\") ? }", "2:15 Syntax Error: Unexpected character: \"?\"."},
        {"{ dog(id: \"\xFF\") }", "not valid UTF-8"},
        {"{ dog(id: \"\\uD83D\") }", "1:12 Syntax Error: Invalid Unicode escape"},
        {"{ count(step: 01) }", "unexpected digit after 0"},
        {"query($a: Int = $b) { count }", "in constant value"},
        {"{ cuont }", "1:3 Cannot query field \"cuont\" on type \"Query\". Did you mean \"count\""},
        {"{ pets }", "must have a selection"},
        {"{ count { a } }", "must not have a selection"},
        {"{ pets { __schema { description } } }", "Cannot query field"},
        {"{ count } query A { count }", "anonymous operation"},
        {"query A { count } query A { count }", "1:1 1:19 There can be only one operation"},
        {"mutation { count }", "not configured"},
        {"subscription { count }", "not configured"},
        {"{ dog { age } }", "Argument \"id\" of type \"ID!\" is required"},
        {"{ count(no: 1) }", "Unknown argument"},
        {"{ count(step: 1, step: 1) }", "only one argument"},
        {"{ count(of: 1, step: -2147483648) }", NULL},
        {"{ count(step: 2147483648) }", "Expected value of type \"Int!\", found 2147483648."},
        {"{ count(of: [null]) }", "found null"},
        {"{ find(like: [2], where: {size: BIG, all: {size: SMALL}}) { name } }", NULL},
        {"{ find(where: {}) { name } }", "\"Where.size\" of required type"},
        {"{ find(where: {size: HUGE}) { name } }", "does not exist"},
        {"{ find(where: {size: BIG, size: BIG}) { name } }", "only one input field"},
        {"query @skip(if: true) { count }", "may not be used on QUERY"},
        {"{ count @skip(if: true) @skip(if: true) }", "only be used once"},
        {"query($a: Int, $b: Int = 1) { count(step: $a, of: [$b]) }", NULL},
        {"query($a: Int) { count(of: [$a]) }", "used in position expecting type \"Int!\""},
        {"query($a: Int) { count }", "never used"},
        {"query($a: Dog) { count(step: $a) }", "non-input type"},
        {"{ ...F } fragment F on Query { count(step: $a) }", "\"$a\" is not defined"},
        {"{ ...F }", "Unknown fragment"},
        {"{ count } fragment F on Query { count }", "never used"},
        {"{ ...F } fragment F on Query { self { ...F } }", "within itself"},
        {"{ ... on Size { a } }", "non composite"},
        {"{ ... on Dog { name } }", "can never be"},
        {"{ count(of: 1, step: 2) count(step: 2, of: 1) }", NULL},
        {"{ count(step: 1) count(step: 2) }", "1:3 1:18 Fields \"count\" conflict"},
        {"{ count(of: [1, 2]) count(of: [1, 3]) }", "differing arguments"},
        {"{ pets { ... on Dog { a: age } a: name } }", "are different fields"},
        {"{ find(where: {size: BIG, limt: 1}) { name } }", "Did you mean \"limit\""},
        {"{ self { a: count } self { a: __typename } }", "are different fields"},
        {"{ __type(name: \"Dog\") { interfaces { interfaces { fields { name } } } } }",
         "introspection depth"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_verdict(cases[i][0], cases[i][1]);
}

static void test_strings(void)
{
    static const char *const cases[][2] = {
        {"\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\/\b\f\n\r\t"},
        {"\"\\u00e9\\u{1F600}\\uD83D\\uDE00\"", "é😀😀"},
        {"\"\"\"\r\n    a\r\n\r      b\\n\\\"\"\"\n  \"\"\"", "a\n\n  b\\n\"\"\""},
        {"\"\"\" a\n  b\"\"\"", " a\nb"},
        {"\"\"\" \n \"\"\"", ""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *query = g_strdup_printf("{ f(a: %s) }", cases[i][0]);
        g_autoptr(GPtrArray) errors = bt_gql_errors_new();
        g_autoptr(BtGqlDocument) document = bt_gql_parse(query, strlen(query), errors);

        g_assert_cmpstr(document->operations->selections->arguments->value->text, ==, cases[i][1]);
    }
}

static void test_truncation(void)
{
    static const char query[] =
        "query Q($a: [Int!] = [1]) { b: f(c: {d: -1.5e3, e: \"é\\u{41}\"}, g: \"\"\"h\"\"\") "
        "@i(j: $a) ... on K { ...L } }";

    for (size_t length = 1; length < sizeof query; length++) {
        g_autofree char *cut = memcpy(g_malloc(length), query, length);
        g_autoptr(GPtrArray) errors = bt_gql_errors_new();
        g_autoptr(BtGqlDocument) document = bt_gql_parse(cut, length, errors);

        g_assert_cmpuint(errors->len, ==, length < strlen(query));
        g_assert_cmpint(document != NULL, ==, errors->len == 0);
    }
}

/* In `unit`, "<" stands for the number of the repetition, and ">" for that of the next. */
static void test_limits(void)
{
    static const struct {
        const char *head, *unit;
        int count;
        const char *tail, *want;
    } cases[] = {
        {"{", " count", 90000, "}", NULL},
        {"{", " self { a<: count }", 10000, "}", NULL},
        {"{", " count", BT_GQL_MAX_TOKENS, "}", "more than 100000 tokens"},
        {"{", " unknown", 5000, "}", "Cannot query field"},
        {"", "{ self ", 5000, "", "nested more than"},
        {"{ count(of: ", "[", 5000, "", "nested more than"},
        {"query($a: ", "[", 5000, "", "nested more than"},
        {"{ ...F0 }", " fragment F< on Query { a: self { ...F> } b: self { ...F> } }", 60,
         " fragment F60 on Query { count }", NULL},
        {"{ ...F0 }", " fragment F< on Query { ...F> }", 5000, " fragment F5000 on Query { count }",
         "nested more than"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) query = g_string_new(cases[i].head);

        for (int n = 0; n < cases[i].count; n++) {
            for (const char *c = cases[i].unit; *c; c++) {
                if (*c == '<' || *c == '>')
                    g_string_append_printf(query, "%d", n + (*c == '>'));
                else
                    g_string_append_c(query, *c);
            }
        }
        assert_verdict(g_string_append(query, cases[i].tail)->str, cases[i].want);
    }
}

static void test_work_is_bounded(void)
{
    g_autoptr(GString) query = g_string_new("fragment F on Query {");

    for (int i = 0; i < 5000; i++)
        g_string_append(query, " count");
    g_string_append(query, "}");
    for (int i = 0; i < 5000; i++)
        g_string_append_printf(query, " query Q%d { ...F }", i);
    assert_verdict(query->str, "too complex");
}

static void test_bad_schemas(void)
{
    static const char *const cases[][2] = {
        {"type Query {\n a Int }", "line 2, column 4: Syntax Error"},
        {"type Query { a: Missing }", "Missing is not defined"},
        {"type Query { a: Int a: Int }", "only be defined once"},
        {"type Query { a: Int } scalar Query", "only one type"},
        {"type Query { a(b: Query): Int }", "needs an input type"},
        {"type Other { a: Int }", "no object type for queries"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_null(bt_gql_schema_from_sdl(cases[i][0], &error));
        g_assert_error(error, BT_ERROR, BT_ERROR_INPUT);
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtGqlSchema) owned = schema = bt_gql_schema_from_sdl(sdl, &error);

    g_test_init(&argc, &argv, NULL);
    g_assert_no_error(error);
    g_test_add_func("/graphql/rules", test_rules);
    g_test_add_func("/graphql/strings", test_strings);
    g_test_add_func("/graphql/truncation", test_truncation);
    g_test_add_func("/graphql/limits", test_limits);
    g_test_add_func("/graphql/work-is-bounded", test_work_is_bounded);
    g_test_add_func("/graphql/bad-schemas", test_bad_schemas);
    return g_test_run();
}
