/* The compiles that a build folder has command lines for. These are read from the folder itself,
 * since an import also takes lines from packs and other files that were made elsewhere. */
#pragma once

#include "base/error.h"

typedef struct {
    char *folder, *source, *output; /* absolute */
    char *compiler;                 /* the program behind any wrapper */
    /* With response files read in, and without the source and what says which files to write. */
    GPtrArray *options;
    char *source_word;
    const char *language; /* as CMake names it: "C" or "CXX"; NULL for any other */
    bool is_masked;       /* a credential was taken out of its line */
} BtCommandLine;

/* BtCommandLine by their outputs. `folder` is absolute. It fails if there are none. */
GHashTable *bt_command_lines_load(const char *folder, GError **error);

bool bt_makes_pch(const BtCommandLine *unit);
/* The language of a source file, as above. */
const char *bt_source_language(const char *path);
