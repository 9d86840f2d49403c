/* Every #include line of a build, numbered, with the files that each can mean. */
#pragma once

#include "analysis/includes/graph.h"

/* One line, taken to mean one file. A line that can mean several has as many of these in a row,
 * the likeliest first. */
typedef struct {
    guint includer, header; /* indices of files */
    const BtInclude *include;
} BtIncludeLine;

typedef struct {
    const BtEvidence *evidence;
    BtIncludeGraph *graph;
    BtIncludeLine *lines; /* by includer, and then as they stand in it */
    guint count;
    guint *first; /* for each file, and one more: the index of its first line */
} BtIncludeLines;

/* `evidence` must outlive them. */
BtIncludeLines *bt_include_lines_new(const BtEvidence *evidence);
void bt_include_lines_free(BtIncludeLines *lines);

static inline const BtInputFile *bt_input_file(const BtEvidence *evidence, guint index)
{
    return evidence->files->pdata[index];
}

/* Whether it is the project's own, and so can be edited: not the system's, nor one that CMake's
 * FetchContent fetched. */
bool bt_is_own_file(const char *path);
/* A file such as table.inc or impl.tcc is none, but a part of the file that includes it. */
bool bt_is_header(const char *path);
/* By its extension. A unity build includes such files. */
bool bt_is_source(const char *path);
/* Whether the two are in one folder. */
bool bt_in_same_folder(const char *path, const char *other);
