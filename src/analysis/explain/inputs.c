#include "analysis/explain/inputs.h"

#include "analysis/includes/graph.h"
#include "model/key.h"

#define NO_FILE G_MAXUINT

/* One build's files, seen from those of another. */
typedef struct {
    const BtEvidence *evidence, *other;
    guint *counterparts; /* for each file: the other's index, NO_FILE, or 0 until it is looked up */
} Pairing;

struct BtInputs {
    GHashTable *graphs; /* by evidence */
    Pairing pairing;
    GArray *files, *others, *edited, *pending;
    /* For each file, the number of the last comparison or walk in which it was so. */
    GArray *in_other, *is_new, *visited;
    guint comparisons, walks;
};

static GArray *new_indices(void)
{
    return g_array_new(false, true, sizeof(guint));
}

BtInputs *bt_inputs_new(void)
{
    BtInputs *inputs = g_new0(BtInputs, 1);
    GArray **arrays[] = {&inputs->files,    &inputs->others, &inputs->edited, &inputs->pending,
                         &inputs->in_other, &inputs->is_new, &inputs->visited};

    inputs->graphs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)bt_include_graph_free);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        *arrays[i] = new_indices();
    return inputs;
}

void bt_inputs_free(BtInputs *inputs)
{
    GArray *arrays[] = {inputs->files,    inputs->others, inputs->edited, inputs->pending,
                        inputs->in_other, inputs->is_new, inputs->visited};

    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_hash_table_unref(inputs->graphs);
    g_free(inputs->pairing.counterparts);
    g_free(inputs);
}

static BtIncludeGraph *graph_of(BtInputs *inputs, const BtEvidence *evidence)
{
    BtIncludeGraph *graph = g_hash_table_lookup(inputs->graphs, evidence);

    if (!graph) {
        graph = bt_include_graph_new(evidence);
        g_hash_table_insert(inputs->graphs, (void *)evidence, graph);
    }
    return graph;
}

static const BtInputFile *file_in(const BtEvidence *evidence, guint index)
{
    return index < evidence->files->len ? evidence->files->pdata[index] : NULL;
}

/* The file with the same path; or one with the same name that is gone, as when it was moved. */
static guint find_counterpart(BtInputs *inputs, guint index)
{
    const Pairing *pairing = &inputs->pairing;
    const char *path = file_in(pairing->evidence, index)->path;
    const BtInputFile *same_index = file_in(pairing->other, index);

    if (same_index && strcmp(same_index->path, path) == 0)
        return index;
    const BtIncludeGraph *graph = graph_of(inputs, pairing->other);
    const GArray *named = bt_files_named(graph, path);
    guint found = bt_find_file(graph, path);
    for (guint i = 0; !found && named && i < named->len; i++) {
        guint other = g_array_index(named, guint, i);
        if (!bt_find_file(graph_of(inputs, pairing->evidence),
                          file_in(pairing->other, other)->path))
            found = other;
    }
    return found ? found : NO_FILE;
}

static void pair_builds(BtInputs *inputs, const BtEvidence *evidence, const BtEvidence *other)
{
    guint most = MAX(MAX(evidence->files->len, other->files->len), inputs->is_new->len);

    if (inputs->pairing.evidence == evidence && inputs->pairing.other == other)
        return;
    g_free(inputs->pairing.counterparts);
    inputs->pairing = (Pairing){evidence, other, g_new0(guint, evidence->files->len)};
    g_array_set_size(inputs->in_other, most);
    g_array_set_size(inputs->is_new, most);
    g_array_set_size(inputs->visited, most);
}

#define AT(array, index) g_array_index(array, guint, index)

/* The size of the file and of all that it includes, as far as these are new to the compile. */
static double new_bytes_from(BtInputs *inputs, BtIncludeGraph *graph, guint start)
{
    double bytes = 0;

    AT(inputs->visited, start) = ++inputs->walks;
    for (g_array_append_val(inputs->pending, start); inputs->pending->len > 0;) {
        guint file = AT(inputs->pending, inputs->pending->len - 1);
        const GArray *edges = bt_include_edges(graph, file);
        inputs->pending->len--;
        bytes += (double)MAX(file_in(inputs->pairing.evidence, file)->size, 1);
        for (guint i = 0; i < edges->len; i++) {
            guint next = g_array_index(edges, BtIncludeEdge, i).file;
            if (AT(inputs->is_new, next) == inputs->comparisons &&
                AT(inputs->visited, next) != inputs->walks) {
                AT(inputs->visited, next) = inputs->walks;
                g_array_append_val(inputs->pending, next);
            }
        }
    }
    return bytes;
}

static bool has_include(const BtInputFile *file, const char *name)
{
    for (guint i = 0; i < file->include_count; i++) {
        if (strcmp(file->includes[i].name, name) == 0)
            return true;
    }
    return false;
}

static void find_heaviest_include(BtInputs *inputs, guint includer, BtInputChange *change)
{
    const Pairing *pairing = &inputs->pairing;
    BtIncludeGraph *graph = graph_of(inputs, pairing->evidence);
    const BtInputFile *earlier = file_in(pairing->other, pairing->counterparts[includer]);
    const GArray *edges = bt_include_edges(graph, includer);

    for (guint i = 0; i < edges->len; i++) {
        const BtIncludeEdge *edge = &g_array_index(edges, BtIncludeEdge, i);
        if (AT(inputs->is_new, edge->file) != inputs->comparisons ||
            has_include(earlier, edge->include->name))
            continue;
        double bytes = new_bytes_from(inputs, graph, edge->file);
        if (bytes > change->bytes)
            *change = (BtInputChange){change->edited, edge->include, includer, edge->file, bytes};
    }
}

void bt_list_inputs(BtInputSet set, GArray *files)
{
    bt_input_set_unpack(set.evidence->sets->pdata[set.set], files);
}

BtInputChange bt_compare_inputs(BtInputs *inputs, BtInputSet set, BtInputSet other,
                                bool project_only)
{
    BtInputChange change = {g_array_set_size(inputs->edited, 0)};
    guint mark = ++inputs->comparisons;
    bool any_new = false;

    pair_builds(inputs, set.evidence, other.evidence);
    bt_list_inputs(set, inputs->files);
    bt_list_inputs(other, inputs->others);
    for (guint i = 0; i < inputs->others->len; i++)
        AT(inputs->in_other, AT(inputs->others, i)) = mark;
    for (guint i = 0; i < inputs->files->len; i++) {
        guint index = AT(inputs->files, i), *twin = &inputs->pairing.counterparts[index];
        const BtInputFile *file = file_in(set.evidence, index);
        if (!*twin)
            *twin = find_counterpart(inputs, index);
        if (*twin == NO_FILE || AT(inputs->in_other, *twin) != mark) {
            AT(inputs->is_new, index) = mark;
            any_new = true;
        } else if (file->hash != file_in(other.evidence, *twin)->hash &&
                   !(project_only && bt_path_is_absolute(file->path))) {
            g_array_append_val(inputs->edited, index);
        }
    }
    for (guint i = 0; any_new && i < inputs->edited->len; i++)
        find_heaviest_include(inputs, AT(inputs->edited, i), &change);
    return change;
}

guint bt_count_readers(BtInputs *inputs, const BtEvidence *evidence, guint file, guint other)
{
    guint readers = 0;

    for (guint i = 0; i < evidence->commands->len; i++) {
        guint set = g_array_index(evidence->commands, BtCommandEvidence, i).set, found = 0;
        if (!set)
            continue;
        bt_list_inputs((BtInputSet){evidence, set}, inputs->files);
        for (guint k = 0; k < inputs->files->len; k++)
            found += (AT(inputs->files, k) == file) + (AT(inputs->files, k) == other);
        readers += found == 2;
    }
    return readers;
}
