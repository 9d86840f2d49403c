/* Stands between the readers and the caller's sink, and settles which build a part belongs to. */
#pragma once

#include "formats/import.h"

typedef struct {
    BtSink base;
    BtSink *inner;
    BtImportOptions options;
    const char *input_name; /* of the input that is being read */
    BtFormatRole role;      /* of its format */
    BtReceipt refused;      /* of the last loose part that had steps of an earlier build */
    /* The build of the last part that came from a dashboard, which a Done.xml would finish. */
    int64_t open_build_id;
    GHashTable *commits; /* the set of those that parts have named */
    char *source_dir;    /* the last that an input has named, or NULL */

    GArray *pending;        /* parts whose receipts wait for `finish` */
    GHashTable *part_times; /* with a start among the options: where each build's next part goes */
    char *shared_stamp;     /* for the parts that have none */
} BtImportSink;

/* Borrows `inner_sink`, and the text of `options`. */
BtImportSink *bt_import_sink_new(BtSink *inner_sink, const BtImportOptions *options);
