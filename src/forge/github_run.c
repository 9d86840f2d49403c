/* Collects one workflow run: the timings and packs in its artifacts, and the other jobs' steps. */
#include "base/each.h"
#include "base/log.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/text.h"
#include "forge/github.h"

#include <string.h>

/* Of the timings files and packs in one artifact, unpacked. */
#define MAX_TIMINGS_BYTES (64 << 20)

typedef struct {
    GPtrArray *files;
    GError *error;
} Download;

typedef struct {
    BtGithub *github;
    BtCollection *collection;
    const BtPipeline *pipeline;
    bool is_current;
    /* With version 3 of upload-artifact, a run lists its artifacts only once it has ended. */
    bool may_hide_artifacts;
    const json_t *listed;
    json_t *jobs, *artifacts;
    Download *downloads; /* one for each artifact */
} Run;

static void download(void *context, guint index)
{
    Run *run = context;
    Download *into = &run->downloads[index];

    into->files = bt_github_download(run->github, json_array_get(run->artifacts, index),
                                     bt_github_is_job_file, MAX_TIMINGS_BYTES, &into->error);
}

static void free_recording(void *data)
{
    BtGithubRecording *recording = data;

    json_decref(recording->record);
    bt_timings_free(recording->timings);
    g_free(recording);
}

/* In the recorder's format. Every run but the current one is of the default branch. */
static char *branch_of(const Run *run)
{
    const char *branch = bt_github_text(run->listed, "head_branch");
    const char *ref = run->is_current ? bt_or(g_getenv("GITHUB_REF"), "") : "";
    const char *const ours[] = {
        "", "main", "master", run->github->default_branch, g_getenv("GITHUB_BASE_REF"), NULL};

    if (g_str_has_prefix(ref, "refs/tags/"))
        return g_strdup(ref + strlen("refs/"));
    if (!g_str_has_prefix(bt_github_text(run->listed, "event"), "pull_request") ||
        !g_strv_contains(ours, branch))
        return g_strdup(branch);
    return g_str_has_prefix(ref, "refs/pull/") ? g_path_get_dirname(ref + strlen("refs/"))
                                               : g_strconcat("pull/", branch, NULL);
}

static void describe_commit(json_t *fields, const json_t *commit)
{
    const char *message = bt_github_text(commit, "message");
    g_autofree char *subject = g_strndup(message, strcspn(message, "\r\n"));

    bt_json_set_text(fields, "subject", subject);
    bt_set_commit_time(fields, commit, "timestamp");
}

/* `job` may be NULL. `sha` is the record's own, if it has one. */
static json_t *facts_of(const Run *run, const json_t *job, const char *sha)
{
    const char *head = bt_github_text(run->listed, "head_sha");
    g_autofree char *branch = branch_of(run);
    g_autofree char *id = bt_json_id(job, "id");
    double queued = bt_json_time(job, "started_at") - bt_json_time(job, "created_at");
    json_t *fields = json_object();

    /* A pull request builds a merge commit, of which the API says nothing. */
    sha = bt_or(sha, bt_or(run->is_current ? g_getenv("GITHUB_SHA") : NULL, head));
    bt_json_set_text(fields, "sha", sha);
    if (bt_equal(sha, head))
        describe_commit(fields, json_object_get(run->listed, "head_commit"));
    bt_json_set_text(fields, "pipeline_id", run->pipeline->id);
    bt_json_set_text(fields, "branch", branch);
    bt_json_set_text(fields, "default_branch", run->github->default_branch);
    bt_json_set_text(fields, "repository_url", bt_github_text(run->github->repository, "html_url"));
    bt_json_set_text(fields, "url", bt_github_text(job ? job : run->listed, "html_url"));
    bt_json_set_text(fields, "job", bt_github_text(job, "name"));
    bt_json_set_text(fields, "job_id", id);
    bt_json_set_text(fields, "runner", bt_github_text(job, "runner_name"));
    if (queued >= 0)
        json_object_set_new(fields, "queue_seconds", json_real(queued));
    return fields;
}

/* A record that is not whole by itself is matched to no job, but the run's facts may complete it.
 */
static void read_file(const Run *run, const json_t *artifact, const BtGithubFile *file,
                      GPtrArray *recordings)
{
    if (bt_github_is_pack(file->path))
        return;
    g_autoptr(json_t) record = bt_read_job_record(file->name, file->bytes);
    BtTimings *timings = record ? bt_timings_from_json(record, NULL) : NULL;

    if (timings) {
        BtGithubRecording *recording = g_new(BtGithubRecording, 1);

        *recording = (BtGithubRecording){artifact, file->name, json_incref(record), timings, NULL};
        g_ptr_array_add(recordings, recording);
    } else if (record) {
        g_autoptr(json_t) facts = facts_of(run, NULL, NULL);

        bt_collection_add_record(run->collection, file->name, record, facts);
    }
}

static bool has_failed_job(const Run *run)
{
    for (size_t i = 0; i < json_array_size(run->jobs); i++) {
        const char *conclusion = bt_github_text(json_array_get(run->jobs, i), "conclusion");

        if (bt_equal(conclusion, "failure") || bt_equal(conclusion, "cancelled"))
            return true;
    }
    return false;
}

/* Fails only for errors that a retry may fix. */
static bool read_downloads(const Run *run, GPtrArray *recordings, GError **error)
{
    const GError *failure = NULL;

    for (size_t i = 0; i < json_array_size(run->artifacts); i++) {
        const Download *done = &run->downloads[i];

        /* A job that failed may have ended before it recorded anything. */
        if (done->files && (done->files->len || !has_failed_job(run)))
            bt_github_remember_kind(run->github, json_array_get(run->artifacts, i),
                                    done->files->len > 0);
        for (guint k = 0; done->files && k < done->files->len; k++)
            read_file(run, json_array_get(run->artifacts, i), done->files->pdata[k], recordings);
        if (!done->error || done->error->code == BT_ERROR_NOT_FOUND)
            continue;
        if (done->error->code == BT_ERROR_UNAVAILABLE || done->error->code == BT_ERROR_DENIED)
            failure = done->error;
        else
            bt_warn("%s", done->error->message);
    }
    return bt_check(failure, error);
}

static void remember_names(BtGithub *github, const BtGithubRecording *recording)
{
    const char *name = bt_github_text(recording->job, "name");
    json_t *names = json_object();

    bt_json_set_text(names, "job", bt_or(bt_github_text(recording->record, "job"), name));
    bt_json_set_text(names, "machine", recording->timings->part.site);
    /* Newer runs are read first. */
    if (!json_object_get(github->recorded_as, name))
        json_object_set(github->recorded_as, name, names);
    json_decref(names);
}

static void add_recording(const Run *run, const BtGithubRecording *recording)
{
    g_autoptr(json_t) fields = facts_of(run, recording->job, recording->timings->part.revision.sha);

    if (recording->job) {
        const char *conclusion = bt_github_text(recording->job, "conclusion");

        if (*conclusion)
            bt_record_set_end(recording->record, bt_equal(conclusion, "success"),
                              bt_json_time(recording->job, "completed_at"));
        remember_names(run->github, recording);
        /* The recorder knows only the run's page. */
        if (bt_equal(recording->timings->part.url, bt_github_text(run->listed, "html_url")))
            bt_json_set_text(recording->record, "url", bt_github_text(recording->job, "html_url"));
    }
    bt_collection_add_record(run->collection, recording->name, recording->record, fields);
}

/* A pack does not know how its job ended, so alone it must not replace the job's steps. */
static void add_pack(const Run *run, const json_t *artifact, const BtGithubFile *pack,
                     const GPtrArray *recordings)
{
    const char *job = NULL;
    guint count = 0;

    BT_EACH_POINTER (const BtGithubRecording, recording, recordings) {
        if (recording->artifact == artifact)
            job = count++ == 0 ? bt_json_text(recording->record, "job") : NULL;
    }
    if (count > 0)
        bt_collection_add_pack(run->collection, pack->name, pack->bytes, job);
    else
        bt_warn("%s: its artifact has no timings; it is left out", pack->name);
}

static void add_packs(const Run *run, const GPtrArray *recordings)
{
    for (size_t i = 0; i < json_array_size(run->artifacts); i++) {
        const GPtrArray *files = run->downloads[i].files;

        for (guint k = 0; files && k < files->len; k++) {
            const BtGithubFile *file = files->pdata[k];

            if (bt_github_is_pack(file->path))
                add_pack(run, json_array_get(run->artifacts, i), file, recordings);
        }
    }
}

/* Gives the record the names under which the job's recorded runs are, or would be, kept. */
static void name_record(const Run *run, const json_t *job, json_t *record)
{
    const char *name = bt_github_text(job, "name");
    g_autofree char *known = bt_collection_machine_of(run->collection, name);
    g_autofree char *guessed = bt_github_machine(job);

    bt_json_set_text(record, "job", name);
    bt_json_set_text(record, "machine", bt_or(known, guessed));
    const json_t *names = json_object_get(run->github->recorded_as, name);
    bt_json_set_text(record, "job", bt_github_text(names, "job"));
    bt_json_set_text(record, "machine", bt_github_text(names, "machine"));
}

/* A step with no name of its own is named by its action. */
static bool may_have_uploaded(const json_t *job)
{
    const json_t *steps = json_object_get(job, "steps");

    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *name = bt_github_text(json_array_get(steps, i), "name");

        if (strstr(name, "/upload") || bt_github_mentions_timings(name))
            return true;
    }
    return false;
}

static void add_steps(const Run *run, const json_t *job)
{
    g_autofree char *id = bt_json_id(job, "id");
    g_autoptr(json_t) record = bt_github_steps_record(job);

    if (!record || bt_collection_has_job(run->collection, id))
        return;
    if (run->may_hide_artifacts && may_have_uploaded(job)) {
        bt_note("no artifact of '%s' is listed yet, so the next run collects it",
                bt_github_text(job, "name"));
        return;
    }
    g_autoptr(json_t) fields = facts_of(run, job, NULL);
    g_autofree char *label = g_strdup_printf("the job '%s'", bt_github_text(job, "name"));
    name_record(run, job, record);
    bt_collection_add_record(run->collection, label, record, fields);
}

static bool add_jobs(const Run *run, GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func(free_recording);
    bool all_read = read_downloads(run, recordings, error);
    g_autoptr(GHashTable) recorded = bt_github_match(recordings, run->jobs, run->collection);

    for (guint i = 0; i < recordings->len; i++)
        add_recording(run, recordings->pdata[i]);
    add_packs(run, recordings);
    /* While an artifact is unread, any job may have a timings file. */
    for (size_t i = 0; all_read && i < json_array_size(run->jobs); i++) {
        const json_t *job = json_array_get(run->jobs, i);

        if (!g_hash_table_contains(recorded, bt_github_text(job, "name")))
            add_steps(run, job);
    }
    return all_read;
}

/* The jobs of every attempt. A partial re-run lists those that it kept again, under new ids. */
static json_t *list_jobs(BtGithub *github, const char *run_id, GError **error)
{
    g_autofree char *path = g_strdup_printf("/actions/runs/%s/jobs?filter=all", run_id);
    g_autoptr(json_t) listed = bt_github_list(github, path, (BtPagedList){.member = "jobs"}, error);
    g_autoptr(json_t) originals = json_object();
    const char *key;
    json_t *job;

    if (!listed)
        return NULL;
    for (size_t i = 0; i < json_array_size(listed); i++) {
        job = json_array_get(listed, i);
        g_autofree char *identity =
            g_strconcat(bt_github_text(job, "started_at"), bt_github_text(job, "name"), NULL);
        const json_t *seen = json_object_get(originals, identity);

        if (!seen || bt_github_number(job, "run_attempt") < bt_github_number(seen, "run_attempt"))
            json_object_set(originals, identity, job);
    }
    json_t *jobs = json_array();
    json_object_foreach(originals, key, job) json_array_append(jobs, job);
    return jobs;
}

static bool is_complete(const Run *run)
{
    size_t unfinished = 0;

    if (!run->is_current)
        return bt_equal(bt_github_text(run->listed, "status"), "completed");
    for (size_t i = 0; i < json_array_size(run->jobs); i++)
        unfinished +=
            !bt_equal(bt_github_text(json_array_get(run->jobs, i), "status"), "completed");
    /* One of them is this job. */
    if (unfinished > 1)
        bt_warn("other jobs of this run are still running; list them under this job's 'needs'");
    return unfinished <= 1 && !run->may_hide_artifacts;
}

static bool has_any_of_this_attempt(const json_t *artifacts, const json_t *run)
{
    for (size_t i = 0; i < json_array_size(artifacts); i++) {
        if (bt_json_time(json_array_get(artifacts, i), "created_at") >=
            bt_json_time(run, "run_started_at"))
            return true;
    }
    return false;
}

/* All of a repository's workflows share its requests. */
static bool check_rate_limit(const BtGithub *github, BtPass pass, GError **error)
{
    return pass != BT_PASS_BACKFILL || github->requests_left >= github->requests_an_hour / 2 ||
           bt_fail(error, BT_ERROR_UNAVAILABLE,
                   "half of the repository's %" G_GINT64_FORMAT " requests per hour have been used",
                   github->requests_an_hour);
}

/* A pull request builds a merge commit, which brings in its head. */
static void add_trailer(const Run *run)
{
    bool is_merged =
        run->is_current && bt_equal(bt_github_text(run->listed, "event"), "pull_request");

    bt_collection_add_trailer(
        run->collection,
        bt_or(is_merged ? g_getenv("GITHUB_SHA") : NULL, bt_github_text(run->listed, "head_sha")),
        bt_github_text(json_object_get(run->listed, "head_commit"), "message"));
}

bool bt_github_read_run(BtForge *forge, const BtPipeline *pipeline, BtPass pass,
                        BtCollection *collection, bool *complete, GError **error)
{
    BtGithub *github = (BtGithub *)forge;
    g_autofree char *path = g_strdup_printf("/actions/runs/%s/artifacts", pipeline->id);
    BtPagedList list = {.member = "artifacts"};

    if (!check_rate_limit(github, pass, error))
        return false;
    /* Jobs first: one that is listed as ended has uploaded all that it will. */
    g_autoptr(json_t) jobs = list_jobs(github, pipeline->id, error);
    g_autoptr(json_t) all = jobs ? bt_github_list(github, path, list, error) : NULL;
    g_autoptr(json_t) artifacts = json_array();

    if (!all)
        return false;
    for (size_t i = 0; i < json_array_size(all); i++) {
        if (bt_github_may_hold_timings(github, json_array_get(all, i)))
            json_array_append(artifacts, json_array_get(all, i));
    }
    guint count = (guint)json_array_size(artifacts);
    g_autofree Download *downloads = g_new0(Download, count);
    Run run = {.github = github,
               .collection = collection,
               .pipeline = pipeline,
               .is_current = pass == BT_PASS_CURRENT,
               .may_hide_artifacts =
                   pass == BT_PASS_CURRENT && !has_any_of_this_attempt(all, github->current_run),
               .listed = pass == BT_PASS_CURRENT ? github->current_run : pipeline->listed,
               .jobs = jobs,
               .artifacts = artifacts,
               .downloads = downloads};

    bt_parallel(count, BT_FORGE_REQUESTS, download, &run);
    add_trailer(&run);
    bool added = add_jobs(&run, error);
    *complete = added && is_complete(&run);
    for (guint i = 0; i < count; i++) {
        g_clear_pointer(&downloads[i].files, g_ptr_array_unref);
        g_clear_error(&downloads[i].error);
    }
    return added;
}
