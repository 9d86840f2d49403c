/* A stored build, without its steps. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t id, job_id;
    char *project, *site, *name, *group, *stamp;
    char *commit, *subject, *branch; /* these and the other texts below may be NULL */
    int64_t start_ms, end_ms, nominal_ms, received_ms;
    double seconds, queue_seconds;
    int64_t exit_code;
    bool failed, finished;
    bool pruned;       /* its detail is gone; the counts are what it had */
    bool lost_records; /* the launcher could not record all its commands */
    bool was_default;  /* its branch was the default one when it ran */
    int64_t errors, warnings, sections, targets, commands, tests, tests_failed, tests_not_run;
    char *spec, *pipeline_id, *url, *runner, *host, *source_dir, *binary_dir;
    int64_t origin_ms; /* what its steps' stored start times count from */
} BtBuild;

void bt_build_free(BtBuild *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtBuild, bt_build_free)

/* "failed", "passed", or "unknown" if all that is stored is the start of the job's log, or some of
 * its commands. */
const char *bt_build_status(const BtBuild *build);

/* Replaces one of its texts, unless `text` is absent or empty. */
void bt_build_set_text(char **field, const char *text);
