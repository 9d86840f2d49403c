/* Writes what was measured into the log folder. docs/launcher.md describes the files. */
#pragma once

#include "launcher/run.h"

typedef struct {
    const char *log;                /* $BUILDTREND_LOG */
    const char *build_dir, *target; /* from cmake/BuildTrend.cmake */
} BtRecordOptions;

/* Needs `log` or `build_dir`. Gives up in silence, since the command's output must stay its own. */
void bt_record_write(const BtRecordOptions *options, char *const *command, const BtRun *run);
