/* What clients ask of a store: GraphQL, CDash's REST API and the views' parameters. */
#include "fuzz.h"

#include "base/text.h"
#include "cdash/graphql/graphql.h"
#include "cdash/rest/rest.h"
#include "formats/import.h"
#include "graphql/sdl.h"
#include "views/run.h"
#include "views/views.h"

#include <string.h>

enum { GRAPHQL_BUDGET = 20000 };

static BtStore *small_store(void)
{
    static BtStore *store;

    if (store)
        return store;
    store = bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, NULL);

    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    g_autoptr(BtImport) import = bt_import_new(sink, &(BtImportOptions){.start_ms = BT_UNKNOWN});
    g_autoptr(GError) error = NULL;
    bt_import_paths(import,
                    BT_CHOICES(TESTS "/data/captures/ninja-instrumented",
                               TESTS "/data/captures/subprojects-launchers",
                               TESTS "/data/captures/compile-failure",
                               TESTS "/data/captures/upload", TESTS "/fuzz/seeds/history.jsonl"),
                    &error);
    g_assert_no_error(error);
    return store;
}

/* Ends `text` at the first `separator`, and returns what follows it. */
static char *cut(char *text, char separator)
{
    char *rest = strchrnul(text, separator);

    if (*rest)
        *rest++ = '\0';
    return rest;
}

json_t *fuzz_ask_graphql(BtStore *store, const char *query, size_t size, json_t *variables)
{
    g_autoptr(BtCdashContext) context = bt_cdash_context_new(store);
    g_autoptr(GString) out = g_string_new(NULL);
    int64_t budget = GRAPHQL_BUDGET;
    const BtGqlRequest request = {.query = query,
                                  .query_length = size,
                                  .variables = variables,
                                  .trims_strings = true,
                                  .context = context};

    bt_gql_execute(bt_cdash_schema(), &request, &budget, out);
    return fuzz_parse_json(out);
}

/* The input is a query, perhaps after an object of variables. */
static void run_graphql(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    json_error_t end;
    g_autoptr(json_t) variables =
        *bytes == '{' ? json_loadb(bytes, size, JSON_DISABLE_EOF_CHECK, &end) : NULL;
    size_t skipped = variables ? (size_t)end.position : 0;
    g_autoptr(json_t) answer =
        fuzz_ask_graphql(small_store(), bytes + skipped, size - skipped, variables);

    g_assert_true(json_object_get(answer, "data") || json_object_get(answer, "errors"));
}

static void run_sdl(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes,
                    G_GNUC_UNUSED size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtGqlSchema) schema = bt_gql_schema_from_sdl(bytes, &error);

    fuzz_check_outcome(schema, error);
}

static void ask_tests(BtStore *store, GHashTable *query)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtSpool) out = bt_spool_new();
    bool answered = bt_rest_query_tests(store, query, out, &error);
    g_autoptr(GString) text = bt_spool_head(out, G_MAXINT, NULL);

    fuzz_check_outcome(answered, error);
    if (answered)
        json_decref(fuzz_parse_json(text));
}

void fuzz_ask_rest(BtStore *store, const char *endpoint, const char *query)
{
    static const struct {
        const char *name;
        BtRestEndpoint ask;
    } endpoints[] = {
        {"index", bt_rest_index},
        {"buildSummary", bt_rest_build_summary},
        {"getPreviousBuilds", bt_rest_previous_builds},
        {"testGraph", bt_rest_test_graph},
    };
    g_autoptr(GHashTable) table = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *pairs = g_utf8_make_valid(query, -1);

    for (char *name = pairs, *next; *name; name = next) {
        next = cut(name, '&');
        char *value = cut(name, '=');
        g_hash_table_insert(table, name, value);
    }
    if (bt_equal(endpoint, "queryTests"))
        ask_tests(store, table);
    for (size_t i = 0; i < G_N_ELEMENTS(endpoints); i++) {
        if (!bt_equal(endpoints[i].name, endpoint))
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) answer = endpoints[i].ask(store, table, &error);
        g_autoptr(GString) out = g_string_new(NULL);
        fuzz_check_outcome(answer, error);
        if (!answer)
            return;
        bt_rest_write_json(out, answer, table);
        if (out->len > 0)
            json_decref(fuzz_parse_json(out));
    }
}

/* The input is "ENDPOINT?QUERY". */
static void run_rest(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    g_autofree char *endpoint = g_strndup(bytes, size);

    fuzz_ask_rest(small_store(), endpoint, cut(endpoint, '?'));
}

static bool append(void *context, const void *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(context, bytes, (gssize)size);
    return true;
}

GString *fuzz_ask_view(BtStore *store, const char *view, const char *query)
{
    g_autoptr(BtParams) params = bt_params_new("");
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *pairs = g_strdup(query);
    BtViewOutput output = {.write = append, .context = out, .default_format = "json"};
    bool ok = true;

    bt_view_declare_params(bt_view_find(view), params);
    for (char *name = pairs, *next; ok && *name; name = next) {
        next = cut(name, '&');
        ok = bt_params_add(params, name, cut(name, '='), &error);
    }
    ok = ok && bt_view_run(bt_view_find(view), store, params, &output, &error);
    fuzz_check_outcome(ok, error);
    if (ok && g_str_has_prefix(output.media_type, "application/json"))
        json_decref(fuzz_parse_json(out));
    return ok ? g_steal_pointer(&out) : NULL;
}

/* The input is "VIEW?QUERY". */
static void run_views(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    g_autofree char *view = g_strndup(bytes, size);
    const char *query = cut(view, '?');
    GString *out = bt_view_find(view) ? fuzz_ask_view(small_store(), view, query) : NULL;

    if (out)
        g_string_free(out, true);
}

const FuzzTarget fuzz_query_targets[] = {
    {"graphql", run_graphql}, {"sdl", run_sdl}, {"rest", run_rest}, {"views", run_views}, {NULL},
};
