/* One file of a build, for the code that serves its bytes. */
#pragma once

#include "store/files.h"
#include "views/view.h"

extern const BtView bt_view_files;

/* The last of `files` with this name, or else the one with this id. Lent. */
const BtStoredFile *bt_choose_file(const GPtrArray *files, const char *name, GError **error);

/* Whether it is stored as the gzipped tar in which CTest sends an attachment. */
bool bt_file_is_archived(const BtStoredFile *file);
/* The file as it was before it was sent. An archive that is damaged, holds a folder or unpacks to
 * more than bt_limits.field_bytes is given as it is, and `*is_archive` says so. */
GString *bt_read_original_file(BtStore *store, const BtStoredFile *file, bool *is_archive,
                               GError **error);
