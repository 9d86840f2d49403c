/* Writes what was measured into the log folder. docs/launcher.md describes the files. */
#pragma once

#include "launcher/evidence.h"

typedef struct {
    const char *log;                /* $BUILDTREND_LOG */
    const char *build_dir, *target; /* from cmake/BuildTrend.cmake */
} BtRecordOptions;

typedef struct {
    BtRecordOptions options;
    char *const *command;
    const char *log, *working_dir;
    bool had_log; /* when the command began */
    BtInvocation invocation;
    BtLaunchEvidence evidence;
    BtWords strings;
} BtRecord;

/* Call it before the command is run. Needs `log` or `build_dir`. */
void bt_record_prepare(BtRecord *record, const BtRecordOptions *options, char *const *command);
/* What it cannot write, it marks as lost for the import to see. */
void bt_record_write(BtRecord *record, const BtRun *run);
void bt_record_clear(BtRecord *record);
