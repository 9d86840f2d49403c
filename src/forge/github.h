/* What the files of the GitHub client share. Runs, jobs and artifacts are the API's own objects. */
#pragma once

#include "forge/forge.h"
#include "formats/timings.h"

typedef struct {
    BtForge forge;
    const BtForgeOptions *options;
    BtClient *client;
    char *api_url; /* of the repository */
    json_t *repository, *current_run;
    const char *default_branch, *history_artifact;
    /* From a job's name in the API to the `job` and `machine` that it was last recorded under. */
    json_t *recorded_as;
    /* From a kind of artifact to whether any of that kind has held timings. */
    json_t *holds_timings;
    GPtrArray *superseded; /* the URLs of history artifacts that were read, and have a newer copy */
    gint64 requests_left, requests_an_hour; /* of the repository; 0 an hour if there is no limit */
} BtGithub;

static inline const char *bt_github_text(const json_t *object, const char *key)
{
    const char *text = bt_json_text(object, key);

    return text ? text : "";
}

static inline gint64 bt_github_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* A client with the job's token. *api_url becomes the repository's, for the caller to free. */
BtClient *bt_github_client_new(const char *ca_file, char **api_url, GError **error);

/* github_api.c. A `path` is below the repository's URL. */

json_t *bt_github_get(BtGithub *github, const char *path, GError **error);

/* Fills in the rest of `list`, whose `keep` gets the BtGithub. */
json_t *bt_github_list(BtGithub *github, const char *path, BtPagedList list, GError **error);

typedef struct {
    char *name; /* for messages */
    char *path; /* in the zip, or NULL */
    BtSpool *bytes;
} BtGithubFile;

/* BtGithubFile: the members of the artifact's zip for which `wanted` holds. An artifact that is a
 * bare file is asked about with a NULL path. BT_ERROR_NOT_FOUND once it has expired. */
typedef bool BtGithubWanted(const BtGithub *github, const char *artifact, const char *path);
GPtrArray *bt_github_download(BtGithub *github, const json_t *artifact, BtGithubWanted *wanted,
                              int64_t max_bytes, GError **error);
char *bt_github_artifact_url(const BtGithub *github, const json_t *artifact);
/* For messages. */
char *bt_github_artifact_label(const json_t *artifact);
/* Whether two paths end in the same file name. Uploading drops the folders that files share. */
bool bt_github_same_file(const char *a, const char *b);

/* github_artifacts.c */

bool bt_github_mentions_timings(const char *name);
bool bt_github_is_pack(const char *path);
/* A timings file or a pack. */
BtGithubWanted bt_github_is_job_file;
/* By its name and size, and by what has been remembered of artifacts of its kind. */
bool bt_github_may_hold_timings(const BtGithub *github, const json_t *artifact);
void bt_github_remember_kind(BtGithub *github, const json_t *artifact, bool has_timings);

/* github_match.c */

/* A timings file from a run's artifact. */
typedef struct {
    const json_t *artifact;
    const char *name; /* for messages */
    json_t *record;
    BtTimings *timings;
    const json_t *job; /* that wrote it, or NULL if that is unknown */
} BtGithubRecording;

/* Sets each recording's `job`, and renames the records of matrix legs that share a name. Gives the
 * set of the names of all jobs that wrote a recording, or may have. */
GHashTable *bt_github_match(const GPtrArray *recordings, const json_t *jobs,
                            BtCollection *collection);

/* github_steps.c */

/* A timings record, with no `job` or `machine` yet; NULL unless the job ran and has ended. */
json_t *bt_github_steps_record(const json_t *job);
/* What the recorder would call the job's machine. */
char *bt_github_machine(const json_t *job);

/* github_site.c */

void bt_github_read_site(BtGithub *github, BtCollection *collection);
/* Fails, with advice, if --site-url is the whole Pages site and that holds something which the
 * job's deployment would destroy. */
bool bt_github_check_site(BtGithub *github, GError **error);

/* github_history.c and github_run.c: the members of BtForge. */

/* Of any branch, and not expired. */
bool bt_github_has_history_artifact(BtGithub *github, bool *has, GError **error);
bool bt_github_delete_superseded(BtForge *forge, const char *path, GError **error);
void bt_github_read_copies(BtForge *forge, const GPtrArray *recent, BtCollection *collection);
bool bt_github_read_run(BtForge *forge, const BtPipeline *pipeline, BtPass pass,
                        BtCollection *collection, bool *complete, GError **error);
