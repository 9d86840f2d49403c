/* The dependencies in the Makefiles that CMake writes. A target begins when those that it depends
 * on have ended, and then runs its custom commands, precompiled headers, compiles and link in turn.
 */
#include "base/each.h"
#include "base/text.h"
#include "formats/evidence/dependencies.h"
#include "formats/evidence/internal.h"
#include "model/key.h"

enum { BEGUN, GENERATED, PRECOMPILED, COMPILED, ENDED, STAGES };

static const char *stage_name(GString *name, const char *target, int stage)
{
    g_string_printf(name, "\n%d%s", stage, target);
    return name->str;
}

static guint stage_node(const BtToolGraph *graph, GString *name, const char *target, int stage)
{
    return bt_tool_graph_find(graph, stage_name(name, target, stage));
}

/* The NAME of DIR/CMakeFiles/NAME.dir/all, which is cut there; else NULL. */
static const char *take_target(char *word)
{
    static const char ending[] = ".dir/all";

    if (!g_str_has_suffix(word, ending))
        return NULL;
    word[strlen(word) - strlen(ending)] = '\0';
    return bt_path_name(word);
}

/* TARGET: PREREQUISITE. CMake gives each a line of its own. */
static void add_rule(BtToolGraph *graph, GString *name, char *line)
{
    char *colon = strchr("\t#", *line) ? NULL : strchr(line, ':');

    if (!colon)
        return;
    *colon = '\0';

    const char *target = take_target(line), *prerequisite = take_target(g_strstrip(colon + 1));
    if (!target)
        return;
    for (int stage = 0; stage < STAGES && !stage_node(graph, name, target, stage); stage++) {
        guint node = bt_tool_graph_add(graph);

        bt_tool_graph_add_output(graph, node, name->str);
        if (stage > 0)
            bt_tool_graph_add_input(graph, node, stage_name(name, target, stage - 1));
    }

    guint begun = stage_node(graph, name, target, BEGUN);
    if (prerequisite)
        bt_tool_graph_add_input(graph, begun, stage_name(name, prerequisite, ENDED));
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(const BtProducer *const *)a)->key, (*(const BtProducer *const *)b)->key);
}

bool bt_read_make_graph(BtToolGraph *graph, const char *folder, const GPtrArray *producers,
                        GError **error)
{
    g_autofree char *path = g_strconcat(folder, "/CMakeFiles/Makefile2", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    struct stat status;
    char *rest;

    if (!bt_read_plain_file(path, text, &status, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    for (char *line = strtok_r(text->str, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        add_rule(graph, name, line);
    BT_EACH_POINTER (BtProducer, producer, producers)
        g_ptr_array_add(sorted, producer);
    g_ptr_array_sort(sorted, by_key);
    BT_EACH_POINTER (const BtProducer, producer, sorted) {
        int stage = producer->links                        ? COMPILED
                    : !producer->compiles                  ? BEGUN
                    : strstr(producer->key, "/cmake_pch.") ? GENERATED
                                                           : PRECOMPILED;
        guint next = producer->target ? stage_node(graph, name, producer->target, stage + 1) : 0;

        if (!next || bt_tool_graph_find(graph, producer->key))
            continue;
        guint node = bt_tool_graph_add(graph);
        bt_tool_graph_set_key(graph, node, producer->key);
        bt_tool_graph_add_output(graph, node, producer->key);
        bt_tool_graph_add_input(graph, node, stage_name(name, producer->target, stage));
        bt_tool_graph_add_input(graph, next, producer->key);
    }
    return true;
}
