/* The files that each commit touched, as `import --repo` found them. */
#pragma once

#include "store/db.h"
#include "store/store.h"

/* BtTouchedFile, whose texts are put in `texts`. Paths are relative to the source folder, as keys
 * are; those outside it begin with "../". `*known` is false, and the array empty, if the commit's
 * files were never recorded or were too many. */
GArray *bt_store_touched_files(BtStore *store, int64_t project_id, const char *sha,
                               GStringChunk *texts, bool *known, GError **error);

/* Does nothing unless the revision knows its files. */
void bt_commit_files_save(BtDb *db, int64_t project_id, const BtRevision *revision);
