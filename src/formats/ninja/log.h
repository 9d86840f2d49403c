/* A .ninja_log in memory, shared by the files that parse it, find its newest run and name its
 * commands. A run is one call of Ninja. */
#pragma once

#include "formats/input.h"
#include "model/sink.h"

/* How far a file's time may lie outside the command that wrote it. */
#define BT_NINJA_SLACK_MS 20

/* One command: the lines that are equal in start, end and hash. */
typedef struct {
    int64_t start_ms, end_ms; /* since its run began */
    int64_t mtime_ms;         /* since 1970: that of its newest output, or BT_UNKNOWN */
    const char *hash;
    GPtrArray *outputs;
    guint index, superseded; /* its own, and that of the next to write one of its outputs */
    bool is_utility;         /* as `install`, `test` and custom targets are */
    bool is_builtin;         /* `test`, `install`, `clean` and the like, which nothing waits for */
    bool regenerates;        /* it wrote build.ninja, after which Ninja's clock starts again */
} BtNinjaEntry;

typedef struct {
    int64_t version;
    int64_t written_ms; /* the file's own mtime, or BT_UNKNOWN */
    GPtrArray *entries; /* in the order of their first lines */
    GStringChunk *strings;

    /* What bt_ninja_learn_names finds. */
    const char *binary_dir; /* if the log shows it */
    GHashTable *targets;    /* the set of those that objects name */
    GHashTable *customs;    /* the set of outputs also given in full, as CMake's custom ones are */
    GHashTable *libraries;  /* from a linked file's path without its version, to its longest */
    bool is_meson;
} BtNinjaLog;

/* The entries of the newest run that built something, which are lent. *origin_ms is when it began,
 * or BT_UNKNOWN. */
GPtrArray *bt_ninja_newest_run(const BtNinjaLog *log, int64_t *origin_ms);

/* If `path` is absolute, the value in `paths` of the longest key that it ends with; else NULL. */
void *bt_ninja_find_relative(GHashTable *paths, const char *path);

/* Learns from every run. Puts each entry's main output first, and drops second spellings. */
void bt_ninja_learn_names(BtNinjaLog *log, const GPtrArray *run);
/* Sets the kind, and what is known of target, source, language and config, which live as long as
 * the log. Returns the type of the target if this command shows it. */
const char *bt_ninja_describe(BtNinjaLog *log, const BtNinjaEntry *entry, BtCommand *command);
/* The same for a lone output of a compiler or linker, with its texts kept in `strings`. A program
 * or library is taken to be named after its target. */
const char *bt_ninja_describe_path(GStringChunk *strings, const char *path, BtCommand *command);
