/* GitLab's addresses, paging and refusals. */
#include "base/text.h"
#include "forge/gitlab.h"

#include <string.h>

enum { PER_PAGE = 100, MOST_PAGES = 1001, REFUSAL_BYTES = 256 };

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
    return bt_gitlab_url(gitlab, gitlab->project_id, "packages/generic/buildtrend/%s/%s", version,
                         file);
}

char *bt_gitlab_artifact_url(const BtGitlab *gitlab, const char *project_id, const char *job_id,
                             const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);

    return bt_gitlab_url(gitlab, project_id, "jobs/%s/artifacts/%s", job_id, escaped);
}

/* A route that takes no job token ignores it, and hides a private project as from anyone else. */
static bool hides_project(const BtReply *reply)
{
    if (reply->status != 404)
        return false;
    g_autoptr(GString) body = bt_spool_head(reply->body, REFUSAL_BYTES, NULL);
    return body && strstr(body->str, "Project Not Found");
}

BtReply *bt_gitlab_get(const BtGitlab *gitlab, const char *url, int64_t max_bytes, GError **error)
{
    const BtClientRequest request = {.url = url, .max_bytes = max_bytes};
    g_autoptr(BtReply) reply = bt_client_send(gitlab->client, &request, error);

    if (reply && hides_project(reply)) {
        bt_fail(error, BT_ERROR_DENIED, "%s: 404, the project is hidden from %s", reply->where,
                gitlab->has_own_token ? "GITLAB_TOKEN" : "the job token");
        return NULL;
    }
    return reply && bt_reply_check(reply, error) ? g_steal_pointer(&reply) : NULL;
}

json_t *bt_gitlab_list(const BtGitlab *gitlab, const char *url, size_t most, GError **error)
{
    g_autoptr(json_t) items = json_array();

    /* The Link header has the server's configured host, which need not be the one we can reach. */
    for (int page = 1; page <= MOST_PAGES; page++) {
        g_autofree char *page_url =
            g_strdup_printf("%s%cper_page=%zu&page=%d", url, strchr(url, '?') ? '&' : '?',
                            MIN(most, PER_PAGE), page);
        g_autoptr(BtReply) reply = bt_gitlab_get(gitlab, page_url, 0, error);
        g_autoptr(json_t) listed = reply ? bt_reply_json(reply, error) : NULL;

        if (!listed)
            return NULL;
        if (!json_is_array(listed)) {
            bt_fail(error, BT_ERROR_INPUT, "%s: the reply is not a list", reply->where);
            return NULL;
        }
        for (size_t i = 0; i < json_array_size(listed) && json_array_size(items) < most; i++)
            json_array_append(items, json_array_get(listed, i));
        if (json_array_size(items) == most || json_array_size(listed) == 0 ||
            !bt_reply_header(reply, "x-next-page"))
            return g_steal_pointer(&items);
    }
    bt_fail(error, BT_ERROR_LIMIT, "a list has more than %d pages", MOST_PAGES);
    return NULL;
}

char *bt_gitlab_id(const json_t *object, const char *key)
{
    const json_t *id = json_object_get(object, key);

    return json_is_integer(id) ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(id))
                               : NULL;
}
