#include "formats/evidence/tool_graph.h"

#include "base/digest.h"
#include "model/graph.h"

#include <stdbool.h>
#include <string.h>

typedef enum { UNSEEN, OPEN, UNUSED, WRITTEN } State;

typedef struct {
    const char *key;
    guint first_input, last_input; /* indices into `inputs`, or 0 */
    guint next_input;              /* that is still to be followed */
    guint pool, depth;             /* the first is the index of a name among the files */
    guint number;                  /* its name, if it has no key */
    State state;
} Node;

typedef struct {
    guint file, next;
} Input;

struct BtToolGraph {
    GArray *nodes, *inputs;
    GArray *writers;   /* guint: each file's node, or 0 */
    GHashTable *files; /* a name to its index */
    GStringChunk *names;
};

static GArray *array_from_one(guint item_size)
{
    return g_array_set_size(g_array_new(false, true, item_size), 1);
}

BtToolGraph *bt_tool_graph_new(void)
{
    BtToolGraph *graph = g_new(BtToolGraph, 1);

    *graph = (BtToolGraph){
        array_from_one(sizeof(Node)), array_from_one(sizeof(Input)), array_from_one(sizeof(guint)),
        g_hash_table_new(bt_text_hash, g_str_equal), g_string_chunk_new(1 << 16)};
    return graph;
}

void bt_tool_graph_free(BtToolGraph *graph)
{
    g_array_unref(graph->nodes);
    g_array_unref(graph->inputs);
    g_array_unref(graph->writers);
    g_hash_table_unref(graph->files);
    g_string_chunk_free(graph->names);
    g_free(graph);
}

static Node *node_at(const BtToolGraph *graph, guint index)
{
    return &g_array_index(graph->nodes, Node, index);
}

static Input *input_at(const BtToolGraph *graph, guint index)
{
    return &g_array_index(graph->inputs, Input, index);
}

static guint append(GArray *array)
{
    return g_array_set_size(array, array->len + 1)->len - 1;
}

static guint file_of(BtToolGraph *graph, const char *name)
{
    guint file = GPOINTER_TO_UINT(g_hash_table_lookup(graph->files, name));

    if (!file) {
        file = append(graph->writers);
        g_hash_table_insert(graph->files, g_string_chunk_insert(graph->names, name),
                            GUINT_TO_POINTER(file));
    }
    return file;
}

guint bt_tool_graph_add(BtToolGraph *graph)
{
    return append(graph->nodes);
}

void bt_tool_graph_add_input(BtToolGraph *graph, guint node, const char *file)
{
    guint index = append(graph->inputs);
    Node *it = node_at(graph, node);

    input_at(graph, index)->file = file_of(graph, file);
    *(it->last_input ? &input_at(graph, it->last_input)->next : &it->first_input) = index;
    it->last_input = index;
}

void bt_tool_graph_add_output(BtToolGraph *graph, guint node, const char *file)
{
    guint index = file_of(graph, file);

    if (!g_array_index(graph->writers, guint, index))
        g_array_index(graph->writers, guint, index) = node;
}

guint bt_tool_graph_find(const BtToolGraph *graph, const char *file)
{
    return g_array_index(graph->writers, guint,
                         GPOINTER_TO_UINT(g_hash_table_lookup(graph->files, file)));
}

void bt_tool_graph_set_key(BtToolGraph *graph, guint node, const char *key)
{
    if (!node_at(graph, node)->key && *key != '<' && !strpbrk(key, "\t\n"))
        node_at(graph, node)->key = key;
}

void bt_tool_graph_set_pool(BtToolGraph *graph, guint node, const char *pool, guint depth)
{
    node_at(graph, node)->pool = file_of(graph, pool);
    node_at(graph, node)->depth = depth;
}

static guint writer_of(const BtToolGraph *graph, guint input)
{
    return g_array_index(graph->writers, guint, input_at(graph, input)->file);
}

static void append_name(GString *text, const Node *node)
{
    if (node->key)
        g_string_append(text, node->key);
    else
        g_string_append_printf(text, "<%u>", node->number);
}

/* One that is no command is left out unless it leads to one. */
static void write_node(const BtToolGraph *graph, Node *node, GString *text, guint *named,
                       guint first_name)
{
    size_t start = text->len;
    bool is_used = node->key != NULL;

    node->number = *named;
    append_name(text, node);
    for (guint i = node->first_input; i; i = input_at(graph, i)->next) {
        const Node *input = node_at(graph, writer_of(graph, i));

        if (input->state == WRITTEN) {
            append_name(g_string_append_c(text, '\t'), input);
            is_used = true;
        }
    }
    if (node->key && node->depth)
        g_string_append_printf(text, "\t" BT_GRAPH_POOL "%u %u.%u>", node->depth, first_name,
                               node->pool);
    g_string_truncate(g_string_append_c(text, '\n'), is_used ? G_MAXSIZE : start);
    node->state = is_used ? WRITTEN : UNUSED;
    *named += is_used && !node->key;
}

void bt_tool_graph_write(BtToolGraph *graph, GString *text, guint *named)
{
    g_autofree guint *path = g_new(guint, graph->nodes->len);
    guint depth = 0, first_name = (*named)++;

    for (guint i = 0; i < graph->nodes->len; i++)
        node_at(graph, i)->next_input = node_at(graph, i)->first_input;
    node_at(graph, 0)->state = UNUSED;
    for (guint root = 1; root < graph->nodes->len; root++) {
        if (node_at(graph, root)->key && node_at(graph, root)->state == UNSEEN)
            node_at(graph, path[depth++] = root)->state = OPEN;
        while (depth > 0) {
            Node *node = node_at(graph, path[depth - 1]);
            guint input = writer_of(graph, node->next_input);

            if (!node->next_input) {
                write_node(graph, node, text, named, first_name);
                depth--;
                continue;
            }
            node->next_input = input_at(graph, node->next_input)->next;
            if (node_at(graph, input)->state == UNSEEN)
                node_at(graph, path[depth++] = input)->state = OPEN;
        }
    }
}
