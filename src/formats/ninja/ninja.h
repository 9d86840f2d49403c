/* What Ninja leaves of a build: its log, and the graph that it prints. */
#pragma once

#include "formats/format.h"

/* The newest build in a .ninja_log. */
extern const BtFormat bt_format_ninja_log;

/* The output of `ninja -t graph`, or a table headed "output<TAB>inputs" with blanks between the
 * inputs. Either becomes one file of the build, of kind "graph" and named "graph.tsv". It has no
 * header, and a line for each output, phony ones too: the output and its inputs, between tabs. */
extern const BtFormat bt_format_ninja_graph;

/* With Ninja, CMake compiles a preprocessed copy of a Fortran file. For such a copy, gives the
 * file as the log alone would name it; else NULL. Both arguments may be NULL. */
char *bt_ninja_original_source(const char *source, const char *binary_dir);
