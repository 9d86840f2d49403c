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
    BtInvocation invocation;
    BtLaunchEvidence evidence;
    BtWords strings;
} BtRecord;

/* Comes before the command is run. Needs `log` or `build_dir`. */
void bt_record_prepare(BtRecord *record, const BtRecordOptions *options, char *const *command);
/* Gives up in silence, since the command's output must stay its own. */
void bt_record_write(BtRecord *record, const BtRun *run);
void bt_record_clear(BtRecord *record);
