/* Every time that a job used a runner: its builds, and the other runs that a history's records
 * stand for. Unlike in a trend, failed and repeated ones count. */
#pragma once

#include "views/view.h"

typedef struct {
    const BtBuild *build; /* its own, or else that of the record that mentions it */
    bool is_own;
    const char *pipeline_id, *branch; /* the top pipeline's id; either may be NULL */
    int64_t start_ms;
    double seconds, queue_seconds;
    bool failed;
    bool is_cut_off; /* `seconds`, if known, is only how long it had run so far */
} BtJobRun;

/* A time in which a job had runs of which nothing is kept. */
typedef struct {
    const BtBuild *build;
    int64_t start_ms, end_ms;
} BtLostRuns;

typedef struct {
    GArray *runs;         /* BtJobRun, by start */
    GArray *lost;         /* BtLostRuns */
    BtBuildFilter choice; /* what the parameters ask for */
    GPtrArray *builds;
    GStringChunk *texts;
} BtJobRuns;

/* All runs of the chosen project, group, site and name. */
BtJobRuns *bt_job_runs_load(const BtViewCall *call, GError **error);
void bt_job_runs_free(BtJobRuns *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtJobRuns, bt_job_runs_free)

/* Whether it is also of the chosen build, start, commit and branch. */
bool bt_job_run_is_chosen(const BtJobRun *run, const BtBuildFilter *choice);
