/* One file of a build, for whatever hands out its bytes. */
#pragma once

#include "store/files.h"
#include "views/view.h"

extern const BtView bt_view_files;

/* The last of `files` with this name, or else the one with this id. Lent. */
const BtStoredFile *bt_choose_file(const GPtrArray *files, const char *name, GError **error);
