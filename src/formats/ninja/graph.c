/* In Graphviz's terms a file is a node. So is a command, unless it has one input and one output:
 *
 *     "0x1" [label="app"]
 *     "0x2" [label="link", shape=ellipse]
 *     "0x2" -> "0x1"
 *     "0x3" -> "0x2" [arrowhead=none]
 */
#include "model/graph.h"
#include "base/each.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/ninja/log.h"
#include "formats/ninja/ninja.h"
#include "model/key.h"

#define DOT_HEADER "digraph ninja {"
#define TABLE_HEADER "output\tinputs"

typedef struct {
    char *path; /* NULL for a command, and for a file that the chosen targets do not need */
    bool is_command;
    GPtrArray *sources; /* the nodes with an arrow to it */
} Node;

typedef struct {
    GHashTable *nodes; /* by their ids */
    GPtrArray *files;  /* the nodes that have a path, in the order given */
    GString *table;
    bool is_dot, closed;
} Graph;

static void free_node(void *data)
{
    Node *node = data;

    g_free(node->path);
    g_ptr_array_unref(node->sources);
    g_free(node);
}

/* Moves *text past `expected`, if it begins with that. */
static bool skip(const char **text, const char *expected)
{
    const char *rest = bt_text_after(*text, expected);

    if (rest)
        *text = rest;
    return rest != NULL;
}

static Node *take_node(Graph *graph, const char **text)
{
    const char *end = skip(text, "\"") ? strchr(*text, '"') : NULL;

    if (!end)
        return NULL;
    g_autofree char *id = g_strndup(*text, (size_t)(end - *text));
    Node *node = g_hash_table_lookup(graph->nodes, id);
    if (!node) {
        node = g_new0(Node, 1);
        node->sources = g_ptr_array_new();
        g_hash_table_insert(graph->nodes, g_steal_pointer(&id), node);
    }
    *text = end + 1;
    return node;
}

/* Ninja does not escape a label, so it ends where the line does. */
static bool add_statement(Graph *graph, const char *text)
{
    if (*text != '"') {
        graph->closed = bt_equal(text, "}");
        return true;
    }
    Node *node = take_node(graph, &text);
    if (node && skip(&text, " -> ")) {
        Node *target = take_node(graph, &text);
        if (target)
            g_ptr_array_add(target->sources, node);
        return target != NULL;
    }
    if (!node || !skip(&text, " [label=\""))
        return false;
    node->is_command = g_str_has_suffix(text, "\", shape=ellipse]");
    if (node->is_command || node->path)
        return true;
    if (!g_str_has_suffix(text, "\"]"))
        return false;
    node->path = g_strndup(text, strlen(text) - strlen("\"]"));
    g_ptr_array_add(graph->files, node);
    return true;
}

static bool check_size(const Graph *graph, GError **error)
{
    return (int64_t)graph->table->len <= bt_limits.field_bytes ||
           bt_fail(error, BT_ERROR_LIMIT,
                   "the graph is larger than the limit of %" G_GINT64_FORMAT " bytes",
                   bt_limits.field_bytes);
}

/* CMake declares a custom command's output twice, and often depends on the absolute spelling. The
 * log's commands use the relative one, so the other takes that name and loses its own line. */
static void merge_spellings(const GPtrArray *files)
{
    g_autoptr(GHashTable) outputs = g_hash_table_new(bt_text_hash, g_str_equal);

    BT_EACH_POINTER (Node, file, files) {
        if (file->sources->len > 0 && !bt_path_is_absolute(file->path))
            g_hash_table_insert(outputs, file->path, file);
    }
    BT_EACH_POINTER (Node, file, files) {
        const Node *twin = file->sources->len ? bt_ninja_find_relative(outputs, file->path) : NULL;
        if (twin && twin->sources->pdata[0] == file->sources->pdata[0]) {
            g_free(file->path);
            file->path = g_strdup(twin->path);
            g_ptr_array_set_size(file->sources, 0);
        }
    }
}

static bool tabulate(Graph *graph, GError **error)
{
    if (!graph->closed)
        return bt_fail(error, BT_ERROR_INPUT, "the graph is cut off");
    merge_spellings(graph->files);
    BT_EACH_POINTER (const Node, file, graph->files) {
        if (file->sources->len == 0)
            continue;
        const Node *first = file->sources->pdata[0];
        const GPtrArray *inputs = first->is_command ? first->sources : file->sources;

        g_string_append(graph->table, file->path);
        BT_EACH_POINTER (const Node, input, inputs) {
            if (bt_nonempty(input->path))
                g_string_append(g_string_append_c(graph->table, '\t'), input->path);
            if (!check_size(graph, error))
                return false;
        }
        g_string_append_c(graph->table, '\n');
    }
    return true;
}

static void add_row(GString *table, const char *text)
{
    const char *at = text + strcspn(text, "\t");
    g_autofree char *output = g_strndup(text, (size_t)(at - text));

    g_string_append(table, g_strchomp(output));
    for (; *(at += strspn(at, " \t")); at += strcspn(at, " \t"))
        g_string_append_len(g_string_append_c(table, '\t'), at, (gssize)strcspn(at, " \t"));
    g_string_append_c(table, '\n');
}

static bool add_line(Graph *graph, GString *line, GError **error)
{
    bool has_nul = strlen(line->str) < line->len;
    bool lacks_output = line->str[strspn(line->str, " ")] == '\t';
    const char *text = g_strstrip(line->str);

    if (has_nul || strchr(text, '\r'))
        return bt_fail(error, BT_ERROR_INPUT, "the line has a NUL or a lone carriage return");
    if (!*text)
        return true;
    if (graph->is_dot)
        return add_statement(graph, text) ||
               bt_fail(error, BT_ERROR_INPUT, "this is not a line that `ninja -t graph` writes");
    if (lacks_output || strchr(text, '"'))
        return bt_fail(error, BT_ERROR_INPUT, "expected an output and its inputs, with no quotes");
    if (g_ascii_strcasecmp(text, TABLE_HEADER) != 0)
        add_row(graph->table, text);
    return check_size(graph, error);
}

static bool begins_with(const BtInput *input, const char *header)
{
    const char *head = bt_skip_blanks(bt_input_head(input, NULL));

    if (g_ascii_strncasecmp(head, header, strlen(header)) != 0)
        return false;
    head += strlen(header);
    return strchr("\r\n", head[strspn(head, " \t")]) != NULL;
}

static bool read_graph(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(GHashTable) nodes =
        g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, free_node);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GString) table = g_string_new(NULL);
    Graph graph = {nodes, files, table, begins_with(input, DOT_HEADER)};
    g_autoptr(GString) line = g_string_new(NULL);
    int status;

    for (size_t number = 1; (status = bt_input_read_line(input, line, error)) > 0; number++) {
        bt_fix_encoding(line);
        if (!add_line(&graph, line, error)) {
            g_prefix_error(error, "%s:%zu: ", bt_input_name(input), number);
            return false;
        }
    }
    if (status < 0)
        return false;
    if (graph.is_dot && !tabulate(&graph, error)) {
        g_prefix_error(error, "%s: ", bt_input_name(input));
        return false;
    }

    BtPart part = BT_PART_INIT;
    BtReceipt receipt;
    part.kind = "ninja";
    /* Not of the input, whose ids are addresses and differ from call to call. */
    part.digest = bt_digest(table->str, table->len);
    sink->file(sink, &(BtFile){BT_GRAPH_KIND, "graph.tsv", NULL, table->str, table->len});
    return sink->part(sink, &part, &receipt, error);
}

static bool recognises_graph(const BtInput *input)
{
    return begins_with(input, DOT_HEADER) || begins_with(input, TABLE_HEADER);
}

const BtFormat bt_format_ninja_graph = {"ninja-graph", recognises_graph, read_graph};
