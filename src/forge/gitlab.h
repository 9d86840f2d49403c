/* What the files of the GitLab client share. */
#pragma once

#include "forge/forge.h"

typedef struct {
    BtForge forge;
    const BtForgeOptions *options;
    BtClient *client;
    char *api_url;
    const char *project_id, *default_branch, *history_job;
    const char *job_id;  /* of the job that this runs in; may be NULL */
    bool has_own_token;  /* $GITLAB_TOKEN, not the job's */
    bool package_unread; /* so it may hold records that we lack */
} BtGitlab;

/* --- gitlab_api.c --- */

typedef enum { BT_GITLAB_OWN_TOKEN, BT_GITLAB_JOB_TOKEN } BtGitlabToken;

/* For $CI_API_V4_URL, with the other token if the preferred one is not set. */
BtClient *bt_gitlab_client_new(BtGitlabToken preferred, const char *ca_file, GError **error);

/* The address of a route under a project. */
char *bt_gitlab_url(const BtGitlab *gitlab, const char *project_id, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
char *bt_gitlab_package_url(const BtGitlab *gitlab, const char *version, const char *file);
char *bt_gitlab_artifact_url(const BtGitlab *gitlab, const char *project_id, const char *job_id,
                             const char *path);
/* A 2xx reply. The 404 of a project that is hidden from the caller is BT_ERROR_DENIED, so
 * BT_ERROR_NOT_FOUND means that the thing is not there. `max_bytes` may be 0. */
BtReply *bt_gitlab_get(const BtGitlab *gitlab, const char *url, int64_t max_bytes, GError **error);
/* An array of the first `most` items, or with 0 of them all. */
json_t *bt_gitlab_list(const BtGitlab *gitlab, const char *url, size_t most, GError **error);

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

/* --- The members of BtForge, in gitlab_copies.c and gitlab_pipeline.c --- */

void bt_gitlab_read_copies(BtForge *forge, const GPtrArray *recent, BtCollection *collection);
bool bt_gitlab_keep_copy(BtForge *forge, const char *path, GError **error);
bool bt_gitlab_read_pipeline(BtForge *forge, const BtPipeline *pipeline, BtPass pass,
                             BtCollection *collection, bool *complete, GError **error);
