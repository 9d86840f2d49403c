/* Collects one pipeline: its jobs' artifacts, what they handed over in a package, and their logs.
 */
#include "base/limits.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "forge/gitlab.h"

enum { MOST_FAILURES = BT_FORGE_REQUESTS };

#define PACK_FILE "buildtrend.pack"
#define HAND_OVER                                                                                  \
    "With no stored secret, jobs can hand their timings over in the generic package "              \
    "'buildtrend' under $BUILDTREND_PARENT_PIPELINE: see \"Handing timings over in a package\" "   \
    "in docs/gitlab.md. Or set GITLAB_TOKEN to a token with the read_api scope"

/* The counters and `failure` are changed atomically. */
typedef struct {
    const BtGitlab *gitlab;
    const char *pipeline_id;
    BtCollection *collection;
    const BtGitlabTree *tree;
    const GPtrArray *handed_over; /* names of files */
    int files, refusals, failures;
    GError *failure;
} Reading;

static void note_failure(Reading *reading, const GError *error)
{
    if (g_atomic_int_add(&reading->failures, 1) == 0)
        reading->failure = g_error_copy(error);
}

/* One broken job must not stop the others, but a server that is down need not be asked for all. */
static bool has_given_up(Reading *reading)
{
    return g_atomic_int_get(&reading->failures) >= MOST_FAILURES;
}

static json_t *project_facts(const BtGitlab *gitlab)
{
    json_t *fields = json_object();

    bt_json_set_text(fields, "default_branch", gitlab->default_branch);
    bt_json_set_text(fields, "repository_url", g_getenv("CI_PROJECT_URL"));
    return fields;
}

static json_t *job_facts(const BtGitlab *gitlab, const BtGitlabJob *job)
{
    const json_t *listed = job->listed, *commit = json_object_get(listed, "commit");
    const json_t *runner = json_object_get(listed, "runner");
    json_t *fields =
        bt_equal(job->project_id, gitlab->project_id) ? project_facts(gitlab) : json_object();

    bt_json_set_text(fields, "job", bt_json_text(listed, "name"));
    bt_json_set_text(fields, "job_id", job->id);
    bt_json_set_text(fields, "pipeline_id", job->pipeline_id);
    bt_json_set_text(fields, "url", bt_json_text(listed, "web_url"));
    bt_json_set_text(fields, "branch", bt_json_text(listed, "ref"));
    bt_json_set_text(fields, "runner",
                     bt_or(bt_json_text(runner, "description"), bt_json_text(runner, "name")));
    bt_json_set_text(fields, "sha",
                     bt_or(bt_json_text(commit, "id"),
                           bt_json_text(json_object_get(listed, "pipeline"), "sha")));
    bt_json_set_text(fields, "subject", bt_json_text(commit, "title"));
    bt_json_set_text(fields, "parent_sha",
                     json_string_value(json_array_get(json_object_get(commit, "parent_ids"), 0)));
    bt_set_commit_time(fields, commit, "committed_date");
    if (json_is_number(json_object_get(listed, "queued_duration")))
        json_object_set(fields, "queue_seconds", json_object_get(listed, "queued_duration"));
    return fields;
}

static void set_end(json_t *record, const json_t *job)
{
    const char *status = bt_json_text(job, "status");

    if (bt_equal(status, "success") || bt_equal(status, "failed") || bt_equal(status, "canceled"))
        bt_record_set_end(record, bt_equal(status, "success"), bt_json_time(job, "finished_at"));
}

/* NULL if it is not there, or is left out. */
static BtReply *fetch(Reading *reading, const char *name, const char *url, int64_t max_bytes)
{
    g_autoptr(GError) error = NULL;
    BtReply *reply = bt_gitlab_get(reading->gitlab, url, max_bytes, &error);

    if (reply) {
        g_atomic_int_inc(&reading->files);
    } else if (error->code == BT_ERROR_UNAVAILABLE) {
        note_failure(reading, error);
    } else if (error->code != BT_ERROR_NOT_FOUND) {
        g_atomic_int_add(&reading->refusals, error->code == BT_ERROR_DENIED);
        bt_warn("%s is left out: %s", name, error->message);
    }
    return reply;
}

/* `job` is as it was listed, or NULL. */
static void fetch_timings(Reading *reading, const char *name, const char *url, const json_t *job,
                          json_t *fields)
{
    g_autoptr(BtReply) reply = fetch(reading, name, url, bt_limits.field_bytes);
    g_autoptr(json_t) record = reply ? bt_read_job_record(name, reply->body) : NULL;

    if (!record)
        return;
    set_end(record, job);
    bt_collection_add_record(reading->collection, name, record, fields);
}

static void fetch_pack(Reading *reading, const char *name, const char *url)
{
    g_autoptr(BtReply) reply = fetch(reading, name, url, 0);

    if (reply)
        bt_collection_add_pack(reading->collection, name, reply->body, NULL);
}

static void read_handed_file(void *context, guint index)
{
    Reading *reading = context;
    const char *file = reading->handed_over->pdata[index];
    g_autofree char *url = bt_gitlab_package_url(reading->gitlab, reading->pipeline_id, file);
    g_autofree char *name = g_strdup_printf("the package's %s", file);
    g_autoptr(json_t) fields = project_facts(reading->gitlab);

    if (has_given_up(reading))
        return;
    if (g_str_has_suffix(file, ".pack"))
        fetch_pack(reading, name, url);
    else
        fetch_timings(reading, name, url, NULL, fields);
}

static void read_handed_over(Reading *reading)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) files =
        bt_gitlab_handed_over(reading->gitlab, reading->pipeline_id, &error);

    reading->handed_over = files;
    if (files)
        bt_parallel(files->len, BT_FORGE_REQUESTS, read_handed_file, reading);
    else if (error->code == BT_ERROR_UNAVAILABLE)
        note_failure(reading, error);
    else
        bt_warn("what jobs handed over is left out: %s", error->message);
    reading->handed_over = NULL;
}

static char *artifact_name(const BtGitlabJob *job, const char *path)
{
    return g_strdup_printf("%s of job %s (%s)", path, job->id,
                           bt_or(bt_json_text(job->listed, "name"), "no name"));
}

static void read_artifact(void *context, guint index)
{
    Reading *reading = context;
    const BtGitlab *gitlab = reading->gitlab;
    const BtGitlabJob *job = reading->tree->jobs->pdata[index];
    const char *path = gitlab->options->timings_name;

    if (!bt_gitlab_job_has_archive(job) || bt_equal(job->id, gitlab->job_id) ||
        has_given_up(reading))
        return;
    g_autofree char *url = bt_gitlab_artifact_url(gitlab, job->project_id, job->id, path);
    g_autofree char *name = artifact_name(job, path);
    g_autofree char *pack_url = bt_gitlab_artifact_url(gitlab, job->project_id, job->id, PACK_FILE);
    g_autofree char *pack_name = artifact_name(job, PACK_FILE);
    g_autoptr(json_t) fields = job_facts(gitlab, job);

    fetch_timings(reading, name, url, job->listed, fields);
    fetch_pack(reading, pack_name, pack_url);
}

static void read_log(void *context, guint index)
{
    Reading *reading = context;
    const BtGitlabJob *job = reading->tree->jobs->pdata[index];
    const char *status = bt_json_text(job->listed, "status");
    g_autoptr(json_t) record = NULL;
    g_autoptr(GError) error = NULL;

    if (!(bt_equal(status, "success") || bt_equal(status, "failed")) ||
        bt_equal(bt_json_text(job->listed, "name"), reading->gitlab->history_job) ||
        bt_collection_has_job(reading->collection, job->id) || has_given_up(reading))
        return;
    if (!bt_gitlab_derive(reading->gitlab, reading->tree, job, reading->collection, &record,
                          &error)) {
        if (error->code == BT_ERROR_UNAVAILABLE || error->code == BT_ERROR_DENIED)
            note_failure(reading, error);
        else
            bt_warn("the log of job %s is left out: %s", job->id, error->message);
    }
    if (!record)
        return;
    g_autoptr(json_t) fields = job_facts(reading->gitlab, job);
    g_autofree char *name = g_strdup_printf("the log of job %s", job->id);
    json_object_update(record, fields); /* a log has only the start of the sha, say */
    bt_collection_add_record(reading->collection, name, record, fields);
}

static void warn_of_running(const BtGitlabTree *tree)
{
    for (guint i = 0; i < tree->running->len; i++)
        bt_warn("the pipeline of '%s' is still running, so some of its jobs are missing for now; "
                "give the trigger `strategy: depend`, and run this job after it",
                (const char *)tree->running->pdata[i]);
}

static BtGitlab in_own_project(const BtGitlab *gitlab)
{
    BtGitlab own = *gitlab;

    own.project_id = gitlab->own_project_id;
    if (!gitlab->has_own_token)
        own.client = gitlab->job_client;
    return own;
}

bool bt_gitlab_read_pipeline(BtForge *forge, const BtPipeline *pipeline, BtPass pass,
                             BtCollection *collection, bool *complete, GError **error)
{
    const BtGitlab where =
        pass == BT_PASS_CURRENT ? in_own_project((BtGitlab *)forge) : *(BtGitlab *)forge;
    const BtGitlab *gitlab = &where;
    g_autoptr(BtGitlabTree) tree = bt_gitlab_tree_list(gitlab, pipeline->id, true);
    Reading reading = {gitlab, pipeline->id, collection, tree};

    /* This very job should be among them. */
    if (pass == BT_PASS_CURRENT && tree->jobs->len == 0 && !tree->denied && !tree->failure)
        bt_fail(&tree->denied, BT_ERROR_DENIED, "the server shows none of its jobs");
    if (pass == BT_PASS_CURRENT)
        warn_of_running(tree);
    if (tree->failure)
        note_failure(&reading, tree->failure);
    if (tree->denied && !gitlab->options->no_package)
        read_handed_over(&reading);
    bool handed_over = reading.files > 0;

    for (guint i = 0; i < tree->jobs->len; i++) {
        const json_t *commit =
            json_object_get(((const BtGitlabJob *)tree->jobs->pdata[i])->listed, "commit");
        bt_collection_add_trailer(collection, bt_json_text(commit, "id"),
                                  bt_json_text(commit, "message"));
    }
    /* A job token may not list jobs. */
    if (pass == BT_PASS_CURRENT)
        bt_collection_add_trailer(collection, g_getenv("CI_COMMIT_SHA"),
                                  g_getenv("CI_COMMIT_MESSAGE"));
    bt_parallel(tree->jobs->len, BT_FORGE_REQUESTS, read_artifact, &reading);
    /* A log must not replace timings that only failed to arrive. */
    if (pass == BT_PASS_BACKFILL && !reading.failure)
        bt_parallel(tree->jobs->len, BT_FORGE_REQUESTS, read_log, &reading);

    *complete = !tree->unfinished && !reading.refusals && (!tree->denied || handed_over);
    if (reading.failure) {
        g_propagate_error(error, reading.failure);
        return false;
    }
    if (pass != BT_PASS_CURRENT || handed_over)
        return true;
    if (tree->denied && reading.files == 0)
        return bt_fail(
            error, BT_ERROR_DENIED,
            "no timings were found, and the token may not list all of the pipeline's jobs (%s). %s",
            tree->denied->message, HAND_OVER);
    if (tree->denied)
        bt_warn("the token may not list child pipelines, if there are any (%s). %s",
                tree->denied->message, HAND_OVER);
    return reading.files > 0 || reading.refusals == 0 ||
           bt_fail(error, BT_ERROR_DENIED, "the token may not read any job's artifacts");
}
