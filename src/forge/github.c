/* GitHub Actions as a forge: the current repository and run, and which runs make up the default
 * branch's history. */
#include "forge/github.h"

#include "base/text.h"

static bool is_own_run(const void *context, const json_t *run)
{
    const BtGithub *github = context;

    /* A fork's branch can be named like ours, and a pull request builds a commit of no branch. */
    return bt_github_number(json_object_get(run, "head_repository"), "id") ==
               bt_github_number(github->repository, "id") &&
           bt_equal(bt_github_text(run, "head_branch"), github->default_branch) &&
           !g_str_has_prefix(bt_github_text(run, "event"), "pull_request");
}

static GPtrArray *list_runs(BtForge *forge, int count, GError **error)
{
    BtGithub *github = (BtGithub *)forge;
    g_autofree char *branch = g_uri_escape_string(github->default_branch, NULL, false);
    g_autofree char *path =
        g_strdup_printf("/actions/workflows/%" G_GINT64_FORMAT "/runs?branch=%s",
                        bt_github_number(github->current_run, "workflow_id"), branch);
    BtPagedList list = {.member = "workflow_runs", .most = (size_t)count, .keep = is_own_run};
    g_autoptr(json_t) runs = bt_github_list(github, path, list, error);

    return runs ? bt_pipelines_from(runs) : NULL;
}

static void free_github(BtForge *forge)
{
    BtGithub *github = (BtGithub *)forge;

    g_clear_pointer(&github->client, bt_client_free);
    g_free(github->api_url);
    json_decref(github->repository);
    json_decref(github->current_run);
    json_decref(github->recorded_as);
    json_decref(github->holds_timings);
    g_ptr_array_unref(github->superseded);
    g_free(github);
}

static bool require(const char *variable, GError **error)
{
    return bt_nonempty(g_getenv(variable)) ||
           bt_fail(error, BT_ERROR_USAGE, "%s is not set; run this in a job of GitHub Actions",
                   variable);
}

BtClient *bt_github_client_new(const char *ca_file, char **api_url, GError **error)
{
    static const char *const headers[] = {"Accept: application/vnd.github+json",
                                          "X-GitHub-Api-Version: 2022-11-28", NULL};
    const char *token = bt_or(g_getenv("GITHUB_TOKEN"), g_getenv("GH_TOKEN"));

    if (!require("GITHUB_API_URL", error) || !require("GITHUB_REPOSITORY", error))
        return NULL;
    if (!bt_nonempty(token)) {
        bt_fail(error, BT_ERROR_USAGE,
                "GITHUB_TOKEN is not set; give the step "
                "'GITHUB_TOKEN: ${{ github.token }}' under 'env'");
        return NULL;
    }
    const char *root = g_getenv("GITHUB_API_URL");
    g_autofree char *bearer = g_strchomp(g_strconcat("Bearer ", token, NULL));

    *api_url = g_build_path("/", root, "repos", g_getenv("GITHUB_REPOSITORY"), NULL);
    return bt_client_new(&(BtClientOptions){.origin = root,
                                            .secret_name = "Authorization",
                                            .secret = bearer,
                                            .headers = headers,
                                            .ca_file = ca_file},
                         error);
}

/* No variable holds the default branch or the workflow's id. */
static bool read_repository_and_run(BtGithub *github, GError **error)
{
    g_autofree char *run = g_strconcat("/actions/runs/", github->forge.current_pipeline, NULL);

    github->current_run = bt_github_get(github, run, error);
    github->repository = github->current_run ? bt_github_get(github, "", error) : NULL;
    if (!github->repository)
        return false;
    github->default_branch = bt_or(g_getenv("BUILDTREND_DEFAULT_BRANCH"),
                                   bt_github_text(github->repository, "default_branch"));
    return (*github->default_branch && bt_github_number(github->repository, "id")) ||
           bt_fail(error, BT_ERROR_INPUT, "GITHUB_API_URL does not point to GitHub's API");
}

BtForge *bt_github_new(const BtForgeOptions *options, GError **error)
{
    BtGithub *github = g_new0(BtGithub, 1);

    github->forge = (BtForge){.current_pipeline = g_getenv("GITHUB_RUN_ID"),
                              .list_pipelines = list_runs,
                              .read_copies = bt_github_read_copies,
                              .read_pipeline = bt_github_read_run,
                              .keep_copy = bt_github_delete_superseded,
                              .free = free_github};
    github->options = options;
    github->history_artifact = bt_or(options->history_artifact, "buildtrend-history");
    github->recorded_as = json_object();
    github->holds_timings = json_object();
    github->superseded = g_ptr_array_new_with_free_func(g_free);
    github->client = bt_github_client_new(options->ca_file, &github->api_url, error);
    if (github->client && require("GITHUB_RUN_ID", error) &&
        read_repository_and_run(github, error) && bt_github_check_site(github, error))
        return &github->forge;
    free_github(&github->forge);
    return NULL;
}
