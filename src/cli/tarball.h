/* The program's own tarball, for a project that keeps it in its repository. Needs `tar`. */
#pragma once

#include "base/error.h"

/* The bytes of the tarball at `path`, or of one made from the folder that it was unpacked into. */
GBytes *bt_tarball_read(const char *path, GError **error);
/* The unpacked tarball that this program runs from, or NULL. */
char *bt_tarball_own_folder(void);
