/* What a forge supplies to `collect`, and what it may do with the collection. The order of work and
 * the rules that keep the history are in forge/collect.c, the same for every forge. */
#pragma once

#include "detail/detail.h"
#include "forge/api.h"

/* How many requests a forge has under way at a time. */
#define BT_FORGE_REQUESTS 8
/* The history's name in a site, and by default elsewhere. */
#define BT_HISTORY_FILE "history.jsonl"
#define BT_SITE_SOURCE "the published site"

/* The history that is being put together. Its functions may be called from many threads. */
typedef struct BtCollection BtCollection;

/* Each place that may hold a copy of the history is reported once. `source` names it for people.
 * A copy that proves unreadable, such as a login page, counts as failed. True if it was read. */
bool bt_collection_add_copy(BtCollection *collection, const char *source, const BtSpool *copy);
/* The place has no copy if `error` is BT_ERROR_NOT_FOUND, and otherwise has failed. */
void bt_collection_copy_missed(BtCollection *collection, const char *source, const GError *error);
/* The place may have a copy, whatever `error` says. */
void bt_collection_copy_failed(BtCollection *collection, const char *source, const GError *error);
/* Asks for both copies in a published site, without the client's secret. True if the history's was
 * read. */
bool bt_collection_read_site(BtCollection *collection, BtClient *client, const char *site_url);
/* The same, but a redirect to a login only sets *behind_login, for the caller to judge. */
bool bt_collection_read_open_site(BtCollection *collection, BtClient *client, const char *site_url,
                                  bool *behind_login);
/* Stops the run if no copy turns up, not even an empty one. `why` is a constant, with the remedy.
 */
void bt_collection_forbid_start(BtCollection *collection, const char *why);
/* Whether a copy has been read so far. */
bool bt_collection_has_history(BtCollection *collection);

/* The same for copies of the detail file. One that is damaged or newer is only warned of. */
bool bt_collection_add_detail(BtCollection *collection, const char *source, const BtSpool *copy);
void bt_collection_detail_missed(BtCollection *collection, const char *source, const GError *error);
/* A job's pack, under the name `job` if that is not NULL. A bad one is warned of, and left out. */
void bt_collection_add_pack(BtCollection *collection, const char *source, const BtSpool *pack,
                            const char *job);

/* The record in a job's timings.json. A file that holds anything else is warned of. */
json_t *bt_read_job_record(const char *name, const BtSpool *file);
/* A script that ends by `exec` leaves a record with no status. This gives it that of its job, which
 * ended at `end_seconds` since 1970, or NAN if that is not known. */
void bt_record_set_end(json_t *record, bool passed, double end_seconds);
/* `facts` are what the forge knows of the job, in the fields of a record, and fill in what `record`
 * lacks. A bad record is warned of under `name`, and left out. One that was made from the forge's
 * own data says which in its `source`, and never replaces one that a job recorded. */
void bt_collection_add_record(BtCollection *collection, const char *name, json_t *record,
                              json_t *facts);
/* Adds the acceptance in a commit's message, if it has one. Either text may be NULL. */
void bt_collection_add_trailer(BtCollection *collection, const char *commit, const char *message);
/* The machine of the newest recorded job of this name, for the caller to free, or NULL. */
char *bt_collection_machine_of(BtCollection *collection, const char *job);
/* Whether the history has a record of this `job_id`, so that its log need not be read. */
bool bt_collection_has_job(BtCollection *collection, const char *job_id);

/* A top-level pipeline, or a workflow run. */
typedef struct {
    char *id;
    json_t *listed; /* as the forge listed it; NULL for the current one */
} BtPipeline;

/* A BtPipeline for each item of the array that has an id. */
GPtrArray *bt_pipelines_from(const json_t *listed);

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
    bool for_check; /* the history is only compared with, and then thrown away */
    bool start_empty;
    bool delete_old_copies; /* GitHub: history artifacts that were read, except the newest */
    bool other_projects;    /* GitLab: follow triggers into other projects */
    bool no_package;        /* GitLab: neither read nor write the generic package */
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
    /* Keeps an extra copy of the history that has been written, if the forge has a place for one
     * and this is the default branch. May be NULL. A failure is only warned of. */
    bool (*keep_copy)(BtForge *forge, const char *path, GError **error);
    /* Keeps the detail file with that copy, once `pages` has pruned it. May be NULL. */
    bool (*keep_detail)(BtForge *forge, const char *path, GError **error);
    void (*free)(BtForge *forge);
};

/* Both read the forge's standard variables; one that is missing is a BT_ERROR_USAGE. `options` must
 * outlive the result. */
BtForge *bt_gitlab_new(const BtForgeOptions *options, GError **error);
BtForge *bt_github_new(const BtForgeOptions *options, GError **error);
