/* The places on GitLab that may hold the history: a package, the Pages site, and artifacts. */
#include "base/parallel.h"
#include "base/text.h"
#include "forge/gitlab.h"

enum {
    PIPELINES_AT_ONCE = 20,
    MOST_PIPELINES = 100,
    /* Each copy holds those before it, except where pipelines overlapped. */
    NEWEST_ARTIFACTS = 3,
};

typedef enum { COPY_READ, COPY_NONE, COPY_UNREACHED } Outcome;

static Outcome read_copy(const BtGitlab *gitlab, BtCollection *collection, const char *source,
                         const char *url)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtReply) reply = bt_gitlab_get(gitlab, url, 0, &error);

    if (reply)
        return bt_collection_add_copy(collection, source, reply->body) ? COPY_READ : COPY_NONE;
    bt_collection_copy_missed(collection, source, error);
    return error->code == BT_ERROR_NOT_FOUND ? COPY_NONE : COPY_UNREACHED;
}

static bool read_package(BtGitlab *gitlab, BtCollection *collection)
{
    if (gitlab->options->no_package)
        return false;
    g_autofree char *url = bt_gitlab_package_url(gitlab, "history", BT_HISTORY_FILE);
    Outcome outcome = read_copy(gitlab, collection, "the package registry", url);

    gitlab->package_unread = outcome == COPY_UNREACHED;
    return outcome == COPY_READ;
}

static bool read_site(const BtGitlab *gitlab, BtCollection *collection)
{
    const char *site = bt_nonempty(bt_or(gitlab->options->site_url, g_getenv("CI_PAGES_URL")));

    return site && bt_collection_read_site(collection, gitlab->client, site);
}

static bool read_latest_artifact(const BtGitlab *gitlab, BtCollection *collection)
{
    g_autofree char *ref = g_uri_escape_string(gitlab->default_branch, NULL, false);
    g_autofree char *path = g_uri_escape_string(gitlab->options->history_name, "/", false);
    g_autofree char *job = g_uri_escape_string(gitlab->history_job, NULL, false);
    g_autofree char *url = bt_gitlab_url(
        gitlab, gitlab->project_id,
        "jobs/artifacts/%s/raw/%s?job=%s&search_recent_successful_pipelines=true", ref, path, job);

    return read_copy(gitlab, collection, "the latest successful pipeline", url) == COPY_READ;
}

typedef struct {
    const BtGitlab *gitlab;
    void *const *pipelines; /* BtPipeline */
    BtGitlabTree *trees[PIPELINES_AT_ONCE];
} Search;

static void list_tree(void *context, guint index)
{
    Search *search = context;
    const BtPipeline *pipeline = search->pipelines[index];
    bool in_child = bt_equal(g_getenv("CI_PIPELINE_SOURCE"), "parent_pipeline");

    search->trees[index] = bt_gitlab_tree_list(search->gitlab, pipeline->id, in_child);
}

static void find_history_jobs(const BtGitlab *gitlab, const BtGitlabTree *tree, GPtrArray *found)
{
    for (guint i = 0; i < tree->jobs->len; i++) {
        BtGitlabJob *job = tree->jobs->pdata[i];

        if (bt_equal(bt_json_text(job->listed, "name"), gitlab->history_job) &&
            bt_equal(job->project_id, gitlab->project_id) && !bt_equal(job->id, gitlab->job_id) &&
            bt_gitlab_job_has_archive(job))
            g_ptr_array_add(found, job);
    }
}

/* By when they ended, since a slow pipeline's job can be the last to write though its id is low. */
static int newest_first(const void *a, const void *b)
{
    const BtGitlabJob *first = *(BtGitlabJob *const *)a, *second = *(BtGitlabJob *const *)b;

    return g_strcmp0(bt_json_text(second->listed, "finished_at"),
                     bt_json_text(first->listed, "finished_at"));
}

/* Reads the history job's newest artifacts in up to PIPELINES_AT_ONCE pipelines from `first` on. */
static bool read_artifacts(const BtGitlab *gitlab, const GPtrArray *pipelines, guint first,
                           BtCollection *collection)
{
    if (first >= pipelines->len)
        return false;
    guint count = MIN(pipelines->len - first, PIPELINES_AT_ONCE), read = 0;
    Search search = {gitlab, pipelines->pdata + first};
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    const GError *failure = NULL;

    bt_parallel(count, BT_FORGE_REQUESTS, list_tree, &search);
    for (guint i = 0; i < count; i++) {
        const BtGitlabTree *tree = search.trees[i];

        if (tree->failure && tree->failure->code != BT_ERROR_NOT_FOUND)
            failure = tree->failure;
        find_history_jobs(gitlab, tree, jobs);
    }
    if (failure)
        bt_collection_copy_failed(collection, "the jobs of recent pipelines", failure);
    g_ptr_array_sort(jobs, newest_first);
    for (guint i = 0; i < jobs->len && read < NEWEST_ARTIFACTS; i++) {
        const BtGitlabJob *job = jobs->pdata[i];
        g_autofree char *source = g_strdup_printf("the artifacts of job %s", job->id);
        g_autofree char *url =
            bt_gitlab_artifact_url(gitlab, job->project_id, job->id, gitlab->options->history_name);

        read += read_copy(gitlab, collection, source, url) == COPY_READ;
    }
    for (guint i = 0; i < count; i++)
        bt_gitlab_tree_free(search.trees[i]);
    return read > 0;
}

/* The last resort before starting empty. */
static void read_older_artifacts(BtGitlab *gitlab, BtCollection *collection)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) pipelines =
        gitlab->forge.list_pipelines(&gitlab->forge, MOST_PIPELINES, &error);

    if (!pipelines) {
        bt_collection_copy_failed(collection, "older pipelines", error);
        return;
    }
    for (guint first = PIPELINES_AT_ONCE; first < pipelines->len; first += PIPELINES_AT_ONCE) {
        if (read_artifacts(gitlab, pipelines, first, collection))
            return;
    }
}

void bt_gitlab_read_copies(BtForge *forge, const GPtrArray *recent, BtCollection *collection)
{
    BtGitlab *gitlab = (BtGitlab *)forge;
    bool found = read_package(gitlab, collection);

    found |= read_site(gitlab, collection);
    found |= read_latest_artifact(gitlab, collection);
    found |= read_artifacts(gitlab, recent, 0, collection);
    if (!found && recent->len >= PIPELINES_AT_ONCE)
        read_older_artifacts(gitlab, collection);
}

bool bt_gitlab_keep_copy(BtForge *forge, const char *path, GError **error)
{
    const BtGitlab *gitlab = (BtGitlab *)forge;

    if (gitlab->options->no_package ||
        !bt_equal(g_getenv("CI_COMMIT_BRANCH"), gitlab->default_branch))
        return true;
    if (gitlab->package_unread)
        return bt_fail(error, BT_ERROR_UNAVAILABLE,
                       "the package could not be read, so it is not replaced; if the project has "
                       "no package registry, give --no-package");

    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    g_autoptr(BtSpool) body = bt_spool_new();
    if (!file)
        return false;
    if (g_mapped_file_get_length(file) == 0)
        return true;
    if (!bt_spool_write(body, g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                        error))
        return false;

    g_autofree char *url = bt_gitlab_package_url(gitlab, "history", BT_HISTORY_FILE);
    const BtClientRequest request = {"PUT", url, body, "application/octet-stream"};
    /* A token that only reads is enough for all else, and the job token may always upload. */
    g_autoptr(BtClient) uploader =
        bt_gitlab_client_new(BT_GITLAB_JOB_TOKEN, gitlab->options->ca_file, error);
    g_autoptr(BtReply) reply = uploader ? bt_client_send(uploader, &request, error) : NULL;
    return reply && bt_reply_check(reply, error);
}
