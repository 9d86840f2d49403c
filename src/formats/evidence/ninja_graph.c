/* The dependencies in Ninja's manifests, and those that its dyndep files add. */
#include "base/each.h"
#include "base/text.h"
#include "formats/evidence/dependencies.h"
#include "formats/evidence/manifest.h"

typedef struct {
    BtToolGraph *graph;
    GHashTable *dyndeps; /* the set of those files */
} Reader;

static void add_files(BtToolGraph *graph, guint node, const BtStatement *statement)
{
    BT_EACH_POINTER (const char, output, statement->outputs)
        bt_tool_graph_add_output(graph, node, output);
    BT_EACH_POINTER (const char, input, statement->inputs)
        bt_tool_graph_add_input(graph, node, input);
}

static void add_statement(void *context, const BtStatement *statement)
{
    Reader *reader = context;

    /* The manifests of several configurations have a part in common. */
    if (bt_tool_graph_find(reader->graph, statement->outputs->pdata[0]))
        return;

    guint node = bt_tool_graph_add(reader->graph);
    g_autofree char *pool = bt_statement_value(statement, "pool");
    char *dyndep = bt_statement_value(statement, "dyndep");

    add_files(reader->graph, node, statement);
    if (bt_nonempty(pool))
        bt_tool_graph_set_pool(reader->graph, node, pool, bt_statement_pool_depth(statement, pool));
    if (dyndep)
        g_hash_table_add(reader->dyndeps, dyndep);
}

static void add_dyndep(void *graph, const BtStatement *statement)
{
    guint node = bt_tool_graph_find(graph, statement->outputs->pdata[0]);

    if (node)
        add_files(graph, node, statement);
}

/* The key of a command of an inner build, or of one of several, begins with that one's folder. */
static guint find_node(const BtToolGraph *graph, const char *folder, const BtProducer *producer)
{
    guint node = bt_tool_graph_find(graph, producer->key);

    for (const char *at = strchr(producer->key, '/'); at && !node; at = strchr(at + 1, '/')) {
        g_autofree char *start = g_strdup_printf("/%.*s", (int)(at - producer->key), producer->key);

        if (g_str_has_suffix(folder, start))
            node = bt_tool_graph_find(graph, at + 1);
    }
    return node || !producer->output ? node : bt_tool_graph_find(graph, producer->output);
}

/* Returns whether it found them all. */
static bool set_keys(BtToolGraph *graph, const char *folder, const GPtrArray *producers)
{
    bool found_all = true;

    BT_EACH_POINTER (const BtProducer, producer, producers) {
        guint node = find_node(graph, folder, producer);

        if (node)
            bt_tool_graph_set_key(graph, node, producer->key);
        found_all &= node != 0;
    }
    return found_all;
}

/* CMake's "Ninja Multi-Config" has a manifest for each configuration. */
static GPtrArray *list_other_manifests(const char *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (g_pattern_match_simple("build-*.ninja", name))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, bt_compare_texts);
    return names;
}

bool bt_read_ninja_graph(BtToolGraph *graph, const char *folder, const GPtrArray *producers,
                         GError **error)
{
    g_autoptr(GHashTable) dyndeps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) others = list_other_manifests(folder);
    Reader reader = {graph, dyndeps};
    GHashTableIter each;
    void *name;

    if (!bt_manifest_read(folder, "build.ninja", add_statement, &reader, error))
        return false;
    for (guint i = 0; !set_keys(graph, folder, producers) && i < others->len; i++) {
        if (!bt_manifest_read(folder, others->pdata[i], add_statement, &reader, error))
            return false;
    }
    g_hash_table_iter_init(&each, dyndeps);
    while (g_hash_table_iter_next(&each, &name, NULL)) {
        GError *failure = NULL;

        /* That of a target which was not built is missing. */
        if (!bt_manifest_read(folder, name, add_dyndep, graph, &failure) &&
            failure->code != BT_ERROR_NOT_FOUND) {
            g_propagate_error(error, failure);
            return false;
        }
        g_clear_error(&failure);
    }
    return true;
}
