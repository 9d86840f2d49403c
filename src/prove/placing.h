/* Where in the project's files a moved include or a precompiled header goes. */
#pragma once

#include "prove/command_lines.h"
#include "prove/edits.h"

/* Whether that line of the file includes `name`, which is as written. */
bool bt_line_includes(const char *path, guint line, const char *name, bool *found, GError **error);

/* Sets *edit to add to `source` the include that `includer` has as `name`, after its first
 * includes. Its `line` is 0 if it has none. */
bool bt_place_include(const BtCommandLine *unit, const char *source, const char *includer,
                      const char *name, GStringChunk *texts, BtEdit *edit, GError **error);

typedef struct {
    const char *target;
    const GPtrArray *headers; /* "<vector>", or an absolute path */
    const char *language;     /* NULL if the target has no other */
    const char *source_dir;   /* real */
    const char *subfolder;    /* of the build folder, that CMake builds the target in */
} BtPchPlace;

/* Sets *edit to add target_precompile_headers. Its `line` is 0 if there is no CMakeLists.txt. */
bool bt_place_pch(const BtPchPlace *pch, GStringChunk *texts, BtEdit *edit, GError **error);
