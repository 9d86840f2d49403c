/* A sink's calls as records: a kind, and a struct with the arguments. */
#pragma once

#include "model/sink.h"

/* Sent as numbers: add at the end. */
typedef enum {
    BT_RECORD_END,
    BT_RECORD_PART,
    BT_RECORD_REVISION,
    BT_RECORD_FOLDERS,
    BT_RECORD_SECTION,
    BT_RECORD_TARGET,
    BT_RECORD_COMMAND,
    BT_RECORD_TEST,
    BT_RECORD_DIAGNOSTIC,
    BT_RECORD_FILE,
    BT_RECORD_HEADER,
    BT_RECORD_COMMIT_FILES,
    BT_RECORD_EVIDENCE,
    BT_RECORD_DECISION,
    BT_RECORD_KINDS,
} BtRecordKind;

/* The arguments of the calls that have no struct of their own. */
typedef struct {
    const char *source_dir, *binary_dir;
} BtFoldersCall;

typedef struct {
    const char *project;
    BtRevision revision;
} BtRevisionCall;

/* A sink that takes the folders and all steps by one call, as records. */
typedef struct {
    BtSink base;
    void (*take)(BtSink *sink, BtRecordKind kind, const void *value);
} BtRecordSink;
