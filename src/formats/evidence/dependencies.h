/* What a build's commands wait for, by the build tool's own files. It is kept as one of the build's
 * files: see model/graph.h. */
#pragma once

#include "formats/evidence/tool_graph.h"
#include "model/sink.h"

/* A command that wrote a file. */
typedef struct {
    const char *key, *target;
    const char *output;    /* its first, if it names that in full */
    const char *ninja_dir; /* the absolute folder of the .ninja_log that has it, or NULL */
    bool compiles, links;
} BtProducer;

/* dependencies.c. Gives the sink the file, if any are found. `folder` is the build's and may be
 * NULL; `cores` is the most that it can have had, or 0. */
void bt_give_dependencies(const GArray *producers, const char *folder, int64_t cores, BtSink *sink);

/* ninja_graph.c and make_graph.c: each fills an empty graph for those commands (BtProducer).
 * BT_ERROR_NOT_FOUND if the folder is not that tool's. */
bool bt_read_ninja_graph(BtToolGraph *graph, const char *folder, const GPtrArray *producers,
                         GError **error);
bool bt_read_make_graph(BtToolGraph *graph, const char *folder, const GPtrArray *producers,
                        GError **error);
