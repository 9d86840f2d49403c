/* What a forge supplies to `collect`, and what it may do with the collection. The order of work and
 * the rules that keep the history are in forge/collect.c, the same for every forge. */
#pragma once

#include "formats/input.h"
#include "formats/json.h"
#include "net/client.h"

/* How many requests a forge has under way at a time. */
#define BT_FORGE_REQUESTS 8

/* The history that is being put together. Its functions may be called from many threads. */
typedef struct BtCollection BtCollection;

/* Each place that may hold a copy of the history is reported once, in one of three ways. `source`
 * names it for people. A copy that proves unreadable, such as a login page, counts as failed. */
bool bt_collection_add_copy(BtCollection *collection, const char *source, BtInput *copy);
void bt_collection_copy_absent(BtCollection *collection, const char *source);
void bt_collection_copy_failed(BtCollection *collection, const char *source, const GError *error);
/* Does one of those for a GET of `url`: 404 and 410 are absent. True if a copy was read. */
bool bt_collection_fetch_copy(BtCollection *collection, const char *source, BtClient *client,
                              const BtClientRequest *request);

/* What the forge knows of a job. It fills in what the job's own record lacks. */
typedef struct {
    /* A JSON object in the fields of a timings record: sha, job, job_id, url, runner,
     * queue_seconds, branch, default_branch, repository_url, commit_ts, subject, pipeline_id. */
    json_t *fields;
    const char *pipeline; /* the `id` of the BtPipeline that it is collected for */
} BtJobFacts;

/* Adds a job's timings.json. A bad one is warned of and left out, and this gives false. */
bool bt_collection_add_timings(BtCollection *collection, BtInput *timings, const BtJobFacts *facts);
/* Adds a record that was made from the forge's own data; its `source` says which: "log", "steps".
 * Such a record never replaces a recorded one, and gives way to one. */
void bt_collection_add_derived(BtCollection *collection, json_t *record, const BtJobFacts *facts);
/* The machine of the newest recorded job of this name, for the caller to free, or NULL. */
char *bt_collection_machine_of(BtCollection *collection, const char *job);
/* Whether the history has a record of this `job_id`, so that its log need not be read. */
bool bt_collection_has_job(BtCollection *collection, const char *job_id);

/* A top-level pipeline, or a workflow run. */
typedef struct {
    char *id;
    json_t *listed; /* as the forge listed it; NULL for the current one, unless the forge sets it */
} BtPipeline;

BtPipeline *bt_pipeline_new(const char *id, json_t *listed); /* takes a reference of its own */
void bt_pipeline_free(BtPipeline *pipeline);

typedef enum {
    BT_PASS_CURRENT,  /* the pipeline that this job is part of */
    BT_PASS_CATCH_UP, /* a recent one that the history does not have */
    BT_PASS_BACKFILL, /* an old one: jobs without timings are made from logs or steps */
} BtPass;

/* The flags of `collect`. Text is NULL when it was not given. */
typedef struct {
    const char *history_job;      /* GitLab: the job that keeps the history (default: this one) */
    const char *history_name;     /* its path in that job's artifacts, and in an artifact's zip */
    const char *history_artifact; /* GitHub: the artifact that keeps it */
    const char *timings_name;     /* the path of a job's timings in its artifacts; never NULL */
    const char *site_url;         /* the published site */
    const char *ca_file;
    bool other_projects; /* GitLab: follow triggers into other projects */
    bool no_package;     /* GitLab: neither read nor write the generic package */
} BtForgeOptions;

typedef struct BtForge BtForge;

/* An implementation has this as its first member. */
struct BtForge {
    const char *current_pipeline; /* its id */
    /* BtPipeline: up to `count` of the default branch, of any status, newest first. It may include
     * the current one. BT_ERROR_DENIED, with the remedy, where the token may not list them. */
    GPtrArray *(*list_pipelines)(BtForge *forge, int count, GError **error);
    /* Reports every place that may hold the history. `recent` is empty if it could not be listed.
     */
    void (*read_copies)(BtForge *forge, const GPtrArray *recent, BtCollection *collection);
    /* Adds the pipeline's jobs. Sets *complete unless more may come of it: something other than
     * this job was still running. After a failure, what was added is kept. */
    bool (*read_pipeline)(BtForge *forge, const BtPipeline *pipeline, BtPass pass,
                          BtCollection *collection, bool *complete, GError **error);
    /* Keeps a further copy of the history that has been written, if the forge has a place for one
     * and this is the default branch. May be NULL. A failure is only warned of. */
    bool (*keep_copy)(BtForge *forge, const char *path, GError **error);
    void (*free)(BtForge *forge);
};

/* Both read the forge's standard variables; one that is missing is a BT_ERROR_USAGE. `options` must
 * outlive the result. */
BtForge *bt_gitlab_new(const BtForgeOptions *options, GError **error);
BtForge *bt_github_new(const BtForgeOptions *options, GError **error);

/* The JSON of a 2xx reply, or what bt_reply_check says of another. */
json_t *bt_reply_json(const BtReply *reply, GError **error);
/* Epoch seconds of an ISO 8601 member, or NAN. */
double bt_json_time(const json_t *object, const char *key);
