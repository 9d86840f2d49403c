/* Finds the lines of a source file that bring in other files. Conditions are not evaluated. */
#pragma once

#include "model/evidence.h"

typedef enum {
    BT_SYNTAX_C,
    BT_SYNTAX_FORTRAN, /* of either form */
} BtSyntax;

/* Appends a BtInclude for each, with its name in `names`. A Fortran module's name is in lower case,
 * and one that the file itself defines is left out. */
void bt_scan_includes(const char *text, BtSyntax syntax, GArray *includes, GStringChunk *names);
/* Adds to `paths`, for g_free, the files that a preprocessor's output says it was made from. None,
 * unless the text begins with a line marker. */
void bt_scan_line_markers(const char *text, GPtrArray *paths);
