/* What is recorded of a compile besides its cost: its depfile, compiler, machine and cache result.
 * Its files are in the folder `evidence` of the log. */
#pragma once

#include "launcher/invocation.h"
#include "launcher/run.h"

#include <stdio.h>

typedef struct {
    BtWords strings;
    const char *folder; /* absolute; NULL if it cannot be written */
    const char *stats_log, *users_stats_log;
} BtLaunchEvidence;

/* Before the compile: has ccache, should it run, report to a file of this command's own. */
void bt_evidence_prepare(BtLaunchEvidence *evidence, const char *log, const char *working_dir);
/* After it: writes the fields, and passes ccache's report on to the user's own stats log. */
void bt_evidence_put(FILE *out, BtLaunchEvidence *evidence, const BtInvocation *invocation,
                     char *const *command, const BtRun *run);
