/* What the files of the GitLab client share. */
#pragma once

#include "forge/forge.h"

/* What was found in the package registry. */
typedef struct BtGitlabStored BtGitlabStored;

typedef struct {
    BtForge forge;
    const BtForgeOptions *options;
    /* The project that keeps the history, and what reads there. For a fork's merge request it is
     * not the one in which this pipeline runs. */
    const char *project_id, *own_project_id;
    BtClient *client;
    BtClient *job_client; /* writes packages, and reads in a fork */
    char *api_url;
    const char *default_branch, *history_job;
    const char *job_id;     /* of the job that this runs in; may be NULL */
    bool has_own_token;     /* `client` has $GITLAB_TOKEN, not the job's */
    BtGitlabStored *stored; /* NULL until the copies are read, and with --no-package */
} BtGitlab;

/* --- gitlab_api.c --- */

typedef enum { BT_GITLAB_OWN_TOKEN, BT_GITLAB_JOB_TOKEN, BT_GITLAB_NO_TOKEN } BtGitlabToken;

/* For $CI_API_V4_URL, with the other token if the preferred one is not set. */
BtClient *bt_gitlab_client_new(BtGitlabToken preferred, const char *ca_file, GError **error);

/* The address of a route under a project. */
char *bt_gitlab_url(const BtGitlab *gitlab, const char *project_id, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
char *bt_gitlab_package_url(const BtGitlab *gitlab, const char *version, const char *file);
char *bt_gitlab_artifact_url(const BtGitlab *gitlab, const char *project_id, const char *job_id,
                             const char *path);
/* Of a file of the history job in the default branch's latest successful pipeline. */
char *bt_gitlab_latest_artifact_url(const BtGitlab *gitlab, const char *path);
/* A 2xx reply. The 404 of a project that is hidden from the caller is BT_ERROR_DENIED, so
 * BT_ERROR_NOT_FOUND means that the thing is not there. `max_bytes` may be 0. */
BtReply *bt_gitlab_get(const BtGitlab *gitlab, const char *url, int64_t max_bytes, GError **error);
/* An array of the first `most` items, or with 0 of them all. */
json_t *bt_gitlab_list(const BtGitlab *gitlab, const char *url, size_t most, GError **error);

/* A copy that is damaged counts as none. */
typedef enum { BT_COPY_READ, BT_COPY_NONE, BT_COPY_UNREACHED } BtCopyOutcome;

BtCopyOutcome bt_gitlab_read_detail(const BtGitlab *gitlab, BtCollection *collection,
                                    const char *source, const char *url);

/* --- gitlab_packages.c --- */

/* The names of the files that a pipeline's jobs have handed over. */
GPtrArray *bt_gitlab_handed_over(const BtGitlab *gitlab, const char *pipeline_id, GError **error);
/* Reports the newest copies of the history and of its detail file. */
BtGitlabStored *bt_gitlab_read_packages(const BtGitlab *gitlab, BtCollection *collection);
void bt_gitlab_stored_free(BtGitlabStored *stored);

/* --- gitlab_site.c --- */

typedef struct {
    const char *url;
    bool behind_login;
    bool pipelines_listed;
    bool published; /* by a job of those pipelines */
} BtGitlabSite;

/* Whether a listed job is a history job that succeeded on the default branch. */
bool bt_gitlab_job_published(const BtGitlab *gitlab, const json_t *job);
/* For when no history was found: forbids a start that would replace a site. */
void bt_gitlab_guard_site(const BtGitlab *gitlab, const BtGitlabSite *site,
                          BtCollection *collection);

/* --- gitlab_tree.c --- */

typedef struct {
    json_t *listed;
    char *id, *project_id;
    char *pipeline_id;
    char *trigger; /* the name of the job that started its pipeline; NULL in the top one */
} BtGitlabJob;

/* A pipeline with those that it started, as far as they could be listed. */
typedef struct {
    GPtrArray *jobs;    /* BtGitlabJob, with every try */
    GPtrArray *running; /* the names of the triggers whose pipelines have not ended */
    bool unfinished;    /* a job other than ours has not ended */
    GError *denied;     /* the first listing in this project that was refused */
    GError *failure;    /* the first that failed otherwise */
} BtGitlabTree;

BtGitlabTree *bt_gitlab_tree_list(const BtGitlab *gitlab, const char *pipeline_id, bool children);
void bt_gitlab_tree_free(BtGitlabTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtGitlabTree, bt_gitlab_tree_free)
bool bt_gitlab_job_has_archive(const BtGitlabJob *job);

/* --- gitlab_derive.c --- */

/* Makes *record from the job's log, or leaves it NULL if the log is gone or has no sections. */
bool bt_gitlab_derive(const BtGitlab *gitlab, const BtGitlabTree *tree, const BtGitlabJob *job,
                      BtCollection *collection, json_t **record, GError **error);

/* --- The members of BtForge, in gitlab_copies.c, gitlab_packages.c and gitlab_pipeline.c --- */

void bt_gitlab_read_copies(BtForge *forge, const GPtrArray *recent, BtCollection *collection);
bool bt_gitlab_keep_copy(BtForge *forge, const char *path, GError **error);
bool bt_gitlab_keep_detail(BtForge *forge, const char *path, GError **error);
bool bt_gitlab_read_pipeline(BtForge *forge, const BtPipeline *pipeline, BtPass pass,
                             BtCollection *collection, bool *complete, GError **error);
