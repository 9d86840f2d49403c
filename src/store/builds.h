/* Finding jobs, builds and commits. Results are owned by the array that holds them. */
#pragma once

#include "base/timestamp.h"
#include "store/build.h"
#include "store/store.h"

typedef struct {
    int64_t id, project_id;
    int64_t writes; /* rises with each part that is stored, and with pruning */
    char *project, *site, *name;
    char *repository_url; /* the project's, if known */
    bool retired;
} BtJob;

void bt_job_free(BtJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtJob, bt_job_free)

/* Zero, and NULL, match everything. Names that no job has any more match the job they became. */
typedef struct {
    int64_t id, job_id;
    const char *project, *group, *site, *name, *branch;
    const char *commit; /* a prefix */
    BtTimeSpan start;
    int64_t limit;
} BtBuildFilter;

/* BtJob, by project, site and name. Only those three and `job_id` of the filter are used. */
GPtrArray *bt_store_find_jobs(BtStore *store, const BtBuildFilter *filter, GError **error);
/* The caller owns it. It is not found if its project has left the scope meanwhile. */
BtJob *bt_store_job_of(BtStore *store, const BtBuild *build, GError **error);
/* BtBuild, newest first. */
GPtrArray *bt_store_find_builds(BtStore *store, const BtBuildFilter *filter, GError **error);

/* BtRevision of the project's commits, with `first_seen_ms` of those that any job has built. */
GPtrArray *bt_store_find_revisions(BtStore *store, int64_t project_id, GError **error);
/* One BtBuild for each commit and branch, over all the project's jobs. Only these are set:
 * `commit`, `branch`, `was_default`, the first `start_ms`, and in `end_ms` the last end among the
 * jobs that never passed, if there are any. */
GPtrArray *bt_store_find_outcomes(BtStore *store, int64_t project_id, GError **error);
/* Whether the build's project has a child of its commit, or another commit that is no older. */
bool bt_store_has_later_commit(BtStore *store, const BtBuild *build, bool *found, GError **error);
extern const char *const bt_usual_default_branches[]; /* NULL-terminated */
/* The branch that was set for the project, else a guess from its builds; "" if none has any. */
char *bt_store_default_branch(BtStore *store, int64_t project_id, GError **error);

/* One stored part of a build. */
typedef struct {
    int64_t build_id;
    char *kind;
    char **subprojects;
    int64_t start_ms, end_ms, exit_code;
    char *line, *details;
    int64_t log_blob;
} BtStoredPart;

/* BtStoredPart of the builds that match, by build and then in arrival order. */
GPtrArray *bt_store_find_parts(BtStore *store, const BtBuildFilter *filter, GError **error);
