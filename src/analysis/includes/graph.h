/* The include graph of the files that one build read. */
#pragma once

#include "model/evidence.h"

typedef struct BtIncludeGraph BtIncludeGraph;

/* `evidence` must outlive it. */
BtIncludeGraph *bt_include_graph_new(const BtEvidence *evidence);
void bt_include_graph_free(BtIncludeGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtIncludeGraph, bt_include_graph_free)

typedef struct {
    guint file;
    const BtInclude *include;
} BtIncludeEdge;

/* BtIncludeEdge, which it lends: for each of the file's includes, every file that the name can
 * mean. For one compile, only those among its own inputs count. */
const GArray *bt_include_edges(BtIncludeGraph *graph, guint file);

/* The indices (guint) of the files with the same last name as `path`, which it lends; or NULL. */
const GArray *bt_files_named(const BtIncludeGraph *graph, const char *path);
/* 0 if the build read no such file. */
guint bt_find_file(const BtIncludeGraph *graph, const char *path);
