/* Reads what `git diff-tree --stdin --always --raw --patch -U0 --no-prefix` prints. */
#pragma once

#include "model/part.h"

#include <stdio.h>

/* A commit's hash to a GArray of its BtTouchedFile, whose texts are put in `texts`. Left out are
 * commits of over `most_files`, and unless the output is `whole`, its last one. */
GHashTable *bt_git_diff_read(FILE *output, bool whole, guint most_files, GStringChunk *texts);
