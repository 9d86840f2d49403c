/* The files of the web UI, which the build made from web/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name, *media_type;
    const char *bytes, *end;
} BtWebFile;

extern const BtWebFile bt_web_files[]; /* index.html first; a row with no name ends it */

/* False if the program was built without npm. */
bool bt_web_is_built(void);
