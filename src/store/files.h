/* Reading back logs, outputs and files. */
#pragma once

#include "store/builds.h"

typedef struct {
    int64_t id, size, blob;
    BtStepKind owner_kind;    /* BT_STEP_BUILD for the build's own */
    int64_t owner_position;   /* of the test or command */
    char *subproject, *type;  /* may be NULL */
    char *kind, *name, *sha1; /* see BtFile */
} BtStoredFile;

/* BtStoredFile, in the order in which they came. */
GPtrArray *bt_store_find_files(BtStore *store, const BtBuild *build, GError **error);
/* Sets *build_id to BT_UNKNOWN if there is no such file. */
bool bt_store_find_file_build(BtStore *store, int64_t file_id, int64_t *build_id, GError **error);

/* Empty for an `id` of BT_UNKNOWN. */
GString *bt_store_read_blob(BtStore *store, int64_t id, GError **error);
/* The same as UTF-8, with U+FFFD for every byte that is not. */
char *bt_store_read_text(BtStore *store, int64_t id, GError **error);
