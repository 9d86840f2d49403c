#include "analysis/includes/lines.h"

#include "base/each.h"
#include "base/text.h"
#include "model/key.h"

bool bt_is_own_file(const char *path)
{
    return !bt_path_is_absolute(path) && !g_str_has_prefix(path, "_deps/");
}

bool bt_is_header(const char *path)
{
    static const char *const extensions[] = {"h", "hh", "hpp", "hxx", "h++", "cuh", NULL};
    const char *dot = strrchr(bt_path_name(path), '.');

    return !dot || bt_word_index(extensions, dot + 1) >= 0;
}

bool bt_is_source(const char *path)
{
    static const char *const extensions[] = {"c",   "cc",  "cpp", "cxx", "cu", "f",
                                             "f90", "f95", "f03", "f08", NULL};
    const char *dot = strrchr(bt_path_name(path), '.');

    return dot && bt_word_index(extensions, dot + 1) >= 0;
}

bool bt_in_same_folder(const char *path, const char *other)
{
    ptrdiff_t folder = bt_path_name(path) - path;

    return folder == bt_path_name(other) - other && strncmp(path, other, (size_t)folder) == 0;
}

/* The search path is not known, so this follows the usual one. Lower is likelier. */
static int rank(const BtEvidence *evidence, const BtIncludeLine *line)
{
    const char *includer = bt_input_file(evidence, line->includer)->path;
    const char *header = bt_input_file(evidence, line->header)->path;
    bool is_quoted = *line->include->name == '"';

    if (is_quoted && bt_in_same_folder(includer, header))
        return 0;
    return bt_path_is_absolute(header) == (!is_quoted || bt_path_is_absolute(includer)) ? 1 : 2;
}

static int likeliest_first(const void *a, const void *b, void *evidence)
{
    const BtIncludeLine *left = a, *right = b;
    const char *ours = bt_input_file(evidence, left->header)->path;
    const char *theirs = bt_input_file(evidence, right->header)->path;
    int order = BT_COMPARE(left->includer, right->includer);

    order = order ? order : BT_COMPARE(left->include, right->include);
    order = order ? order : rank(evidence, left) - rank(evidence, right);
    order = order ? order : BT_COMPARE(strlen(ours), strlen(theirs));
    return order ? order : strcmp(ours, theirs);
}

/* A library's <string.h> is never the project's util/string.h. */
static bool is_possible(const BtEvidence *evidence, const BtIncludeLine *line)
{
    return *line->include->name != '<' ||
           !bt_path_is_absolute(bt_input_file(evidence, line->includer)->path) ||
           bt_path_is_absolute(bt_input_file(evidence, line->header)->path);
}

BtIncludeLines *bt_include_lines_new(const BtEvidence *evidence)
{
    BtIncludeLines *self = g_new(BtIncludeLines, 1);
    GArray *lines = g_array_new(false, false, sizeof(BtIncludeLine));

    *self = (BtIncludeLines){evidence, bt_include_graph_new(evidence),
                             .first = g_new(guint, evidence->files->len + 1)};
    for (guint file = 0; file < evidence->files->len; file++) {
        const GArray *edges = bt_include_edges(self->graph, file);

        self->first[file] = lines->len;
        BT_EACH (const BtIncludeEdge, edge, edges) {
            BtIncludeLine line = {file, edge->file, edge->include};
            if (is_possible(evidence, &line))
                g_array_append_val(lines, line);
        }
    }
    g_array_sort_with_data(lines, likeliest_first, (void *)evidence);
    self->count = self->first[evidence->files->len] = lines->len;
    self->lines = (BtIncludeLine *)(void *)g_array_free(lines, false);
    return self;
}

void bt_include_lines_free(BtIncludeLines *lines)
{
    bt_include_graph_free(lines->graph);
    g_free(lines->lines);
    g_free(lines->first);
    g_free(lines);
}
