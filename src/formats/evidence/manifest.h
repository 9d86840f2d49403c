/* What build.ninja says of the compiles whose inputs Ninja's other files do not tell: those of
 * Fortran, and those that use one of GCC's precompiled headers. */
#pragma once

#include <glib.h>

typedef struct {
    char *source;
    char *line; /* the values of its variables, which hold its options */
} BtNinjaStatement;

/* Gives a table from the first output of each such statement to its BtNinjaStatement. It reads what
 * CMake and Meson write: no variable is expanded, and no other file is included. */
GHashTable *bt_ninja_manifest_parse(const GString *text);
