#include "analysis/includes/graph.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/key.h"

struct BtIncludeGraph {
    const BtEvidence *evidence;
    GHashTable *by_name; /* a path's last name, and its last two, to the files that have them */
    GArray **edges;      /* for each file; NULL until they are asked for */
};

static const BtInputFile *file_at(const BtIncludeGraph *graph, guint index)
{
    return graph->evidence->files->pdata[index];
}

/* The last folder and the name, if there is a folder. */
static const char *last_two_names(const char *path)
{
    const char *name = bt_path_name(path);
    const char *slash = name > path ? memrchr(path, '/', (size_t)(name - path - 1)) : NULL;

    return slash ? slash + 1 : path;
}

static void list_under(BtIncludeGraph *graph, const char *name, guint file)
{
    GArray *files = g_hash_table_lookup(graph->by_name, name);

    if (!files) {
        files = g_array_new(false, false, sizeof(guint));
        g_hash_table_insert(graph->by_name, (char *)name, files);
    }
    g_array_append_val(files, file);
}

BtIncludeGraph *bt_include_graph_new(const BtEvidence *evidence)
{
    BtIncludeGraph *graph = g_new(BtIncludeGraph, 1);

    *graph = (BtIncludeGraph){
        evidence,
        g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
        g_new0(GArray *, evidence->files->len)};
    for (guint i = 0; i < evidence->files->len; i++) {
        if (!file_at(graph, i))
            continue;
        const char *path = file_at(graph, i)->path;
        list_under(graph, bt_path_name(path), i);
        if (bt_path_name(path) != path)
            list_under(graph, last_two_names(path), i);
    }
    return graph;
}

void bt_include_graph_free(BtIncludeGraph *graph)
{
    for (guint i = 0; i < graph->evidence->files->len; i++)
        g_clear_pointer(&graph->edges[i], g_array_unref);
    g_free(graph->edges);
    g_hash_table_unref(graph->by_name);
    g_free(graph);
}

const GArray *bt_files_named(const BtIncludeGraph *graph, const char *path)
{
    return g_hash_table_lookup(graph->by_name, bt_path_name(path));
}

guint bt_find_file(const BtIncludeGraph *graph, const char *path)
{
    const GArray *files = g_hash_table_lookup(graph->by_name, last_two_names(path));

    for (guint i = 0; files && i < files->len; i++) {
        if (bt_equal(file_at(graph, g_array_index(files, guint, i))->path, path))
            return g_array_index(files, guint, i);
    }
    return 0;
}

/* What the path of an included file ends with. */
static char *ending_of(const char *name)
{
    if (!strchr("<\"'", *name)) {
        g_autofree char *module = g_ascii_strdown(name, -1);
        return g_strconcat(module, ".mod", NULL);
    }
    const char *start = name + 1, *dots = g_strrstr(start, "./");
    start = dots ? dots + 2 : start;
    return g_strndup(start, MAX(strlen(start), 1) - 1);
}

/* Either way round, since a path in the project lacks its folder, and an include may have that. */
static bool ends_alike(const char *path, const char *ending)
{
    size_t ours = strlen(path), theirs = strlen(ending);

    if (*ending == '/' && ours < theirs)
        return ends_alike(ending, path);
    return g_str_has_suffix(path, ending) && (ours == theirs || path[ours - theirs - 1] == '/');
}

const GArray *bt_include_edges(BtIncludeGraph *graph, guint file)
{
    const BtInputFile *includer = file_at(graph, file);

    if (graph->edges[file])
        return graph->edges[file];
    GArray *edges = graph->edges[file] = g_array_new(false, false, sizeof(BtIncludeEdge));
    for (guint i = 0; includer && i < includer->include_count; i++) {
        g_autofree char *ending = ending_of(includer->includes[i].name);
        const GArray *files = g_hash_table_lookup(
            graph->by_name, *ending == '/' ? bt_path_name(ending) : last_two_names(ending));
        for (guint k = 0; files && k < files->len; k++) {
            BtIncludeEdge edge = {g_array_index(files, guint, k), &includer->includes[i]};
            if (edge.file != file && ends_alike(file_at(graph, edge.file)->path, ending))
                g_array_append_val(edges, edge);
        }
    }
    return edges;
}
