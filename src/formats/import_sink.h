/* Sits between the readers and the caller's sink, and decides which build and commit a
 * part belongs to. All text from outside passes it, so it masks the credentials. */
#pragma once

#include "formats/format.h"
#include "formats/git.h"
#include "formats/import_options.h"
#include "formats/stream/layout.h"

typedef struct {
    BtRecordSink taker;
    BtSink *inner;
    BtImportOptions options;
    const char *input_name; /* of the input that is being read */
    BtFormatRole role;      /* of its format */
    BtReceipt refused;      /* of the last unattached part that had steps of an earlier build */
    /* The build of the last part that came from a dashboard, which a Done.xml would finish. */
    int64_t open_build_id;

    GStringChunk *texts;
    GHashTable *commits;    /* the set of those that parts have named */
    const char *source_dir; /* the last that an input has named, or NULL */
    GArray *pending;        /* parts whose receipts wait for `finish` */
    GHashTable *part_times; /* with a start among the options: where each build's next part goes */
    const char *shared_stamp; /* for the parts that have none */
    GPtrArray *masked;        /* what the last record needed to have its credentials masked */
    BtGitBranch checkout;
    bool repo_checked;
} BtImportSink;

/* `options` may be NULL. */
void bt_import_sink_init(BtImportSink *import, BtSink *inner, const BtImportOptions *options);
void bt_import_sink_clear(BtImportSink *import);

/* Both do nothing without a `repo` among the options. The first takes the commit from it; the
 * second stores what it knows of the commits that parts have named. */
bool bt_import_check_repo(BtImportSink *import, GError **error);
bool bt_import_store_revisions(BtImportSink *import, GError **error);
