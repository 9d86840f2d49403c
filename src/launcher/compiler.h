/* The real compiler of a command line, behind caches, links and MPI's wrappers. */
#pragma once

#include "launcher/words.h"

#include <stdio.h>

typedef struct {
    const char *path;   /* with links resolved; NULL if it is not found */
    const char *called; /* the path that it is run by */
    const char *ccache; /* its path, if the line runs it */
    bool is_wrapped;    /* another program comes first, which could be a cache */
} BtCompilerPath;

/* Runs nothing. The texts are kept in `strings`. */
void bt_compiler_find(BtCompilerPath *compiler, BtWords *strings, char *const *command);
/* Asks the compiler, and writes the fields that describe it. */
void bt_compiler_describe(FILE *out, BtCompilerPath compiler, BtWords *strings);
