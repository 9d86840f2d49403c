/* What build.ninja says of the compiles whose inputs Ninja's other files do not tell: those of
 * Fortran, and those that use one of GCC's precompiled headers. */
#pragma once

#include <glib.h>

/* The line is the values of its variables, which hold its options. */
enum { BT_STATEMENT_SOURCE, BT_STATEMENT_LINE, BT_STATEMENT_TEXTS };

/* Gives a table from the first output of each such statement to a list of these texts. It reads
 * what CMake and Meson write: no variable is expanded, and no other file is included. */
GHashTable *bt_ninja_manifest_parse(const GString *text);
