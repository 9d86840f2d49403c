/* A build's folders, as its inputs name them. Any may be NULL. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *source_dir, *binary_dir;
    const char *found_dir; /* absolute: where the build folder may be now */
    bool is_local;         /* false for an upload: then no file is looked at */
} BtGatherFolders;
