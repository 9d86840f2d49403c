/* The GitLab client, set up from a job's variables. */
#include "forge/gitlab.h"

#include "base/log.h"
#include "base/text.h"

#include <string.h>

static const char *variable(const char *name)
{
    return bt_nonempty(g_getenv(name));
}

static GPtrArray *list_pipelines(BtForge *forge, int count, GError **error)
{
    const BtGitlab *gitlab = (BtGitlab *)forge;
    g_autofree char *ref = g_uri_escape_string(gitlab->default_branch, NULL, false);
    g_autofree char *url = bt_gitlab_url(gitlab, gitlab->project_id, "pipelines?ref=%s", ref);
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) listed = bt_gitlab_list(gitlab, url, (size_t)count, &failure);

    if (!listed) {
        bt_fail(error, failure->code, "%s%s", failure->message,
                failure->code == BT_ERROR_DENIED
                    ? "; to list pipelines, set GITLAB_TOKEN to a token with the read_api scope"
                    : "");
        return NULL;
    }
    return bt_pipelines_from(listed);
}

static void free_gitlab(BtForge *forge)
{
    BtGitlab *gitlab = (BtGitlab *)forge;

    g_clear_pointer(&gitlab->client, bt_client_free);
    bt_client_free(gitlab->job_client);
    g_clear_pointer(&gitlab->stored, bt_gitlab_stored_free);
    g_free(gitlab->api_url);
    g_free(gitlab);
}

static bool check_variables(GError **error)
{
    static const char *const needed[] = {"CI_API_V4_URL", "CI_PROJECT_ID", "CI_PIPELINE_ID",
                                         "CI_DEFAULT_BRANCH"};

    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (!variable(needed[i]))
            return bt_fail(error, BT_ERROR_USAGE,
                           "%s is not set; run this in a GitLab job, or set it as GitLab does",
                           needed[i]);
    }
    return g_ascii_string_to_unsigned(variable("CI_PIPELINE_ID"), 10, 0, G_MAXINT64, NULL, NULL) ||
           bt_fail(error, BT_ERROR_USAGE, "CI_PIPELINE_ID is '%s', which is not a number",
                   variable("CI_PIPELINE_ID"));
}

/* Any other error is left to the requests that need an answer. */
static bool is_refused(const BtGitlab *gitlab, GError **refusal)
{
    g_autofree char *url = bt_gitlab_url(gitlab, gitlab->project_id, "pipelines?per_page=1");
    g_autoptr(BtReply) reply = bt_gitlab_get(gitlab, url, 0, refusal);

    return !reply && (*refusal)->code == BT_ERROR_DENIED;
}

static bool use_token(BtGitlab *gitlab, BtGitlabToken token, GError **error)
{
    g_clear_pointer(&gitlab->client, bt_client_free);
    gitlab->has_own_token = token == BT_GITLAB_OWN_TOKEN && variable("GITLAB_TOKEN");
    gitlab->client = bt_gitlab_client_new(token, gitlab->options->ca_file, error);
    return gitlab->client != NULL;
}

static bool choose_token(BtGitlab *gitlab, GError **error)
{
    g_autoptr(GError) own = NULL;

    if (!use_token(gitlab, BT_GITLAB_OWN_TOKEN, error))
        return false;
    if (gitlab->has_own_token && variable("CI_JOB_TOKEN") && is_refused(gitlab, &own)) {
        bt_warn("GITLAB_TOKEN is refused, so the job token is used; renew or remove it: %s",
                own->message);
        if (!use_token(gitlab, BT_GITLAB_JOB_TOKEN, error))
            return false;
    }
    /* A public project shows anyone what it refuses to a fork's job token. */
    if (!gitlab->has_own_token && !bt_equal(gitlab->project_id, gitlab->own_project_id) &&
        bt_equal(variable("CI_PROJECT_VISIBILITY"), "public"))
        return use_token(gitlab, BT_GITLAB_NO_TOKEN, error);
    return true;
}

BtForge *bt_gitlab_new(const BtForgeOptions *options, GError **error)
{
    if (!check_variables(error))
        return NULL;

    const char *api_url = variable("CI_API_V4_URL");
    BtClient *client = bt_gitlab_client_new(BT_GITLAB_JOB_TOKEN, options->ca_file, error);
    if (!client)
        return NULL;

    BtGitlab *gitlab = g_new(BtGitlab, 1);
    *gitlab = (BtGitlab){
        .forge = {.current_pipeline = variable("CI_PIPELINE_ID"),
                  .list_pipelines = list_pipelines,
                  .read_copies = bt_gitlab_read_copies,
                  .read_pipeline = bt_gitlab_read_pipeline,
                  .keep_copy = bt_gitlab_keep_copy,
                  .keep_detail = bt_gitlab_keep_detail,
                  .free = free_gitlab},
        .options = options,
        .job_client = client,
        .api_url = g_strndup(api_url, strlen(api_url) - g_str_has_suffix(api_url, "/")),
        .project_id = bt_or(variable("CI_MERGE_REQUEST_PROJECT_ID"), variable("CI_PROJECT_ID")),
        .own_project_id = variable("CI_PROJECT_ID"),
        .default_branch = variable("CI_DEFAULT_BRANCH"),
        .history_job = bt_or(options->history_job,
                             bt_or(options->for_check ? NULL : variable("CI_JOB_NAME"), "pages")),
        .job_id = variable("CI_JOB_ID"),
    };
    if (choose_token(gitlab, error))
        return &gitlab->forge;
    free_gitlab(&gitlab->forge);
    return NULL;
}
