/* GitLab's tokens, addresses and refusals. */
#include "base/text.h"
#include "forge/gitlab.h"

#include <string.h>

enum { REFUSAL_BYTES = 256 };

BtClient *bt_gitlab_client_new(BtGitlabToken preferred, const char *ca_file, GError **error)
{
    const char *own = bt_nonempty(g_getenv("GITLAB_TOKEN"));
    const char *of_job = bt_nonempty(g_getenv("CI_JOB_TOKEN"));
    bool use_own = own && (preferred == BT_GITLAB_OWN_TOKEN || !of_job);
    const BtClientOptions options = {
        .origin = g_getenv("CI_API_V4_URL"),
        .secret_name = use_own ? "PRIVATE-TOKEN" : "JOB-TOKEN",
        .secret = preferred == BT_GITLAB_NO_TOKEN ? NULL
                  : use_own                       ? own
                                                  : of_job,
        .ca_file = bt_or(ca_file, bt_nonempty(g_getenv("CI_SERVER_TLS_CA_FILE"))),
    };

    return bt_client_new(&options, error);
}

char *bt_gitlab_url(const BtGitlab *gitlab, const char *project_id, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *route = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *project = g_uri_escape_string(project_id, NULL, false);
    return g_strdup_printf("%s/projects/%s/%s", gitlab->api_url, project, route);
}

char *bt_gitlab_package_url(const BtGitlab *gitlab, const char *version, const char *file)
{
    g_autofree char *folder = g_uri_escape_string(version, NULL, false);
    g_autofree char *name = g_uri_escape_string(file, NULL, false);

    return bt_gitlab_url(gitlab, gitlab->project_id, "packages/generic/buildtrend/%s/%s", folder,
                         name);
}

char *bt_gitlab_artifact_url(const BtGitlab *gitlab, const char *project_id, const char *job_id,
                             const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);

    return bt_gitlab_url(gitlab, project_id, "jobs/%s/artifacts/%s", job_id, escaped);
}

char *bt_gitlab_latest_artifact_url(const BtGitlab *gitlab, const char *path)
{
    g_autofree char *ref = g_uri_escape_string(gitlab->default_branch, NULL, false);
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *job = g_uri_escape_string(gitlab->history_job, NULL, false);

    return bt_gitlab_url(gitlab, gitlab->project_id,
                         "jobs/artifacts/%s/raw/%s?job=%s&search_recent_successful_pipelines=true",
                         ref, escaped, job);
}

/* A route that takes no job token ignores it, and hides a private project as from anyone else. */
static bool hides_project(const BtReply *reply)
{
    if (reply->status != 404)
        return false;
    g_autoptr(GString) body = bt_spool_head(reply->body, REFUSAL_BYTES, NULL);
    return body && strstr(body->str, "Project Not Found");
}

static bool check_granted(const void *gitlab, const BtReply *reply, GError **error)
{
    if (hides_project(reply))
        return bt_fail(
            error, BT_ERROR_DENIED, "%s: 404, the project is hidden from %s", reply->where,
            ((const BtGitlab *)gitlab)->has_own_token ? "GITLAB_TOKEN" : "the job token");
    return bt_reply_check(reply, error);
}

BtReply *bt_gitlab_get(const BtGitlab *gitlab, const char *url, int64_t max_bytes, GError **error)
{
    const BtClientRequest request = {.url = url, .max_bytes = max_bytes};
    g_autoptr(BtReply) reply = bt_client_send(gitlab->client, &request, error);

    return reply && check_granted(gitlab, reply, error) ? g_steal_pointer(&reply) : NULL;
}

json_t *bt_gitlab_list(const BtGitlab *gitlab, const char *url, size_t most, GError **error)
{
    const BtPagedList list = {url, .most = most, .check = check_granted, .context = gitlab};

    return bt_read_paged_list(gitlab->client, &list, error);
}

BtCopyOutcome bt_gitlab_read_detail(const BtGitlab *gitlab, BtCollection *collection,
                                    const char *source, const char *url)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtReply) reply = bt_gitlab_get(gitlab, url, 0, &error);

    if (reply)
        return bt_collection_add_detail(collection, source, reply->body) ? BT_COPY_READ
                                                                         : BT_COPY_NONE;
    bt_collection_detail_missed(collection, source, error);
    return error->code == BT_ERROR_NOT_FOUND ? BT_COPY_NONE : BT_COPY_UNREACHED;
}
