/* A build tool's graph of one folder, of which only what ties this build's commands together is
 * kept. Its nodes are counted from 1. */
#pragma once

#include <glib.h>

typedef struct BtToolGraph BtToolGraph;

BtToolGraph *bt_tool_graph_new(void);
void bt_tool_graph_free(BtToolGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtToolGraph, bt_tool_graph_free)

guint bt_tool_graph_add(BtToolGraph *graph);
/* The file need not have been named as an output yet. */
void bt_tool_graph_add_input(BtToolGraph *graph, guint node, const char *file);
/* The first node to name a file is the one that writes it. */
void bt_tool_graph_add_output(BtToolGraph *graph, guint node, const char *file);
/* The node that writes the file, or 0. */
guint bt_tool_graph_find(const BtToolGraph *graph, const char *file);
/* Says that the node is a command of this build. The key is borrowed. */
void bt_tool_graph_set_key(BtToolGraph *graph, guint node, const char *key);
void bt_tool_graph_set_pool(BtToolGraph *graph, guint node, const char *pool, guint depth);

/* Appends lines as model/graph.h has them, in an order that no timing changes. `named` counts the
 * names of its own that `text` has. */
void bt_tool_graph_write(BtToolGraph *graph, GString *text, guint *named);
