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

typedef struct {
    const BtGitlab *gitlab;
    BtCollection *collection;
    BtGitlabSite site;
    bool detail_read; /* from an artifact; it is large, so one is enough */
} Copies;

/* `job_id` is NULL for the latest successful pipeline's. */
static char *artifact_url(const BtGitlab *gitlab, const char *job_id, const char *path)
{
    return job_id ? bt_gitlab_artifact_url(gitlab, gitlab->project_id, job_id, path)
                  : bt_gitlab_latest_artifact_url(gitlab, path);
}

static bool read_artifact(Copies *copies, const char *job_id)
{
    const BtGitlab *gitlab = copies->gitlab;
    g_autofree char *source = job_id ? g_strdup_printf("the artifacts of job %s", job_id)
                                     : g_strdup("the latest successful pipeline");
    g_autofree char *url = artifact_url(gitlab, job_id, gitlab->options->history_name);
    g_autofree char *detail = bt_detail_path(gitlab->options->history_name);
    g_autofree char *detail_url = artifact_url(gitlab, job_id, detail);
    g_autoptr(GError) error = NULL;
    g_autoptr(BtReply) reply = bt_gitlab_get(gitlab, url, 0, &error);

    if (!reply)
        bt_collection_copy_missed(copies->collection, source, error);
    if (!copies->detail_read && !g_error_matches(error, BT_ERROR, BT_ERROR_NOT_FOUND))
        copies->detail_read =
            bt_gitlab_read_detail(gitlab, copies->collection, source, detail_url) == BT_COPY_READ;
    return reply && bt_collection_add_copy(copies->collection, source, reply->body);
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

static void find_history_jobs(Copies *copies, const BtGitlabTree *tree, GPtrArray *found)
{
    const BtGitlab *gitlab = copies->gitlab;

    for (guint i = 0; i < tree->jobs->len; i++) {
        BtGitlabJob *job = tree->jobs->pdata[i];

        copies->site.published |= bt_gitlab_job_published(gitlab, job->listed);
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
static bool read_artifacts(Copies *copies, const GPtrArray *pipelines, guint first)
{
    if (first >= pipelines->len)
        return false;
    guint count = MIN(pipelines->len - first, PIPELINES_AT_ONCE), read = 0;
    Search search = {copies->gitlab, pipelines->pdata + first};
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    const GError *failure = NULL;

    bt_parallel(count, BT_FORGE_REQUESTS, list_tree, &search);
    for (guint i = 0; i < count; i++) {
        const BtGitlabTree *tree = search.trees[i];

        if (tree->failure && tree->failure->code != BT_ERROR_NOT_FOUND)
            failure = tree->failure;
        find_history_jobs(copies, tree, jobs);
    }
    if (failure)
        bt_collection_copy_failed(copies->collection, "the jobs of recent pipelines", failure);
    g_ptr_array_sort(jobs, newest_first);
    for (guint i = 0; i < jobs->len && read < NEWEST_ARTIFACTS; i++)
        read += read_artifact(copies, ((const BtGitlabJob *)jobs->pdata[i])->id);
    for (guint i = 0; i < count; i++)
        bt_gitlab_tree_free(search.trees[i]);
    return read > 0;
}

/* The last resort before starting empty. */
static void read_older_artifacts(BtForge *forge, Copies *copies)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) pipelines = forge->list_pipelines(forge, MOST_PIPELINES, &error);

    if (!pipelines) {
        bt_collection_copy_failed(copies->collection, "older pipelines", error);
        return;
    }
    for (guint first = PIPELINES_AT_ONCE; first < pipelines->len; first += PIPELINES_AT_ONCE) {
        if (read_artifacts(copies, pipelines, first))
            return;
    }
}

/* In a fork, $CI_PAGES_URL is the fork's own site. */
static const char *site_url(const BtGitlab *gitlab)
{
    bool in_fork = !bt_equal(gitlab->project_id, gitlab->own_project_id);

    return bt_nonempty(bt_or(gitlab->options->site_url, in_fork ? NULL : g_getenv("CI_PAGES_URL")));
}

void bt_gitlab_read_copies(BtForge *forge, const GPtrArray *recent, BtCollection *collection)
{
    BtGitlab *gitlab = (BtGitlab *)forge;
    Copies copies = {gitlab, collection, {site_url(gitlab), .pipelines_listed = recent->len > 0}};

    if (!gitlab->options->no_package)
        gitlab->stored = bt_gitlab_read_packages(gitlab, collection);
    if (copies.site.url)
        bt_collection_read_open_site(collection, gitlab->client, copies.site.url,
                                     &copies.site.behind_login);
    read_artifacts(&copies, recent, 0);
    read_artifact(&copies, NULL);
    if (!bt_collection_has_history(collection) && recent->len >= PIPELINES_AT_ONCE)
        read_older_artifacts(forge, &copies);
    if (!bt_collection_has_history(collection) && copies.site.url && !gitlab->options->for_check)
        bt_gitlab_guard_site(gitlab, &copies.site, collection);
}
