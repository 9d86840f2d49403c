#include "forge/comment.h"

#include "base/log.h"
#include "base/text.h"
#include "forge/github.h"

#include <string.h>

enum { MOST_PAGES = 1000, MOST_BYTES = 60000 /* GitHub takes 65,536 characters */ };

typedef struct {
    BtClient *client;
    const char *list_url;
    const char *edit_url, *edit_method; /* the comment's id is added to the URL */
    const char *remedy;                 /* for a token that may not write */
} Thread;

static bool has_next_page(const BtReply *reply)
{
    return bt_reply_header(reply, "x-next-page") ||
           strstr(bt_or(bt_reply_header(reply, "link"), ""), "rel=\"next\"");
}

/* Adds the ids of those that begin with the marker; a reply that quotes one does not. */
static bool find_marked(const Thread *thread, const char *marker, GArray *ids, GError **error)
{
    for (int page = 1; page <= MOST_PAGES; page++) {
        g_autofree char *url = g_strdup_printf("%s?per_page=100&page=%d", thread->list_url, page);
        g_autoptr(BtReply) reply = bt_client_get(thread->client, url, error);
        g_autoptr(json_t) listed = reply ? bt_reply_json(reply, error) : NULL;

        if (!listed)
            return false;
        if (!json_is_array(listed))
            return bt_fail(error, BT_ERROR_INPUT, "%s: the reply is not a list", reply->where);
        for (size_t i = 0; i < json_array_size(listed); i++) {
            const json_t *item = json_array_get(listed, i);
            gint64 id = json_integer_value(json_object_get(item, "id"));
            if (g_str_has_prefix(bt_or(bt_json_text(item, "body"), ""), marker))
                g_array_append_val(ids, id);
        }
        if (json_array_size(listed) == 0 || !has_next_page(reply))
            return true;
    }
    return bt_fail(error, BT_ERROR_LIMIT, "there are more than %d pages of comments", MOST_PAGES);
}

static BtSpool *request_body(const char *marker, const char *markdown, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) json = g_string_new("{\"body\":");
    g_autoptr(BtSpool) body = bt_spool_new();

    g_string_printf(text, "%s\n\n%s", marker, markdown);
    if (text->len > MOST_BYTES) {
        g_string_truncate(text, (size_t)(g_strrstr_len(text->str, MOST_BYTES, "\n") - text->str));
        g_string_append(text, "\n\nThe rest is in the job's log.\n");
    }
    bt_append_json_string(json, text->str);
    g_string_append_c(json, '}');
    return bt_spool_write(body, json->str, json->len, error) ? g_steal_pointer(&body) : NULL;
}

static bool post(const Thread *thread, const BtComment *comment, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, comment->id, -1);
    g_autofree char *marker = g_strdup_printf("<!-- buildtrend %.16s -->", digest);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(gint64));
    g_autoptr(BtSpool) body = request_body(marker, comment->markdown, error);

    if (!body || !find_marked(thread, marker, ids, error))
        return false;
    for (guint i = 0; i < ids->len; i++) {
        g_autofree char *url = g_strdup_printf("%s/%" G_GINT64_FORMAT, thread->edit_url,
                                               g_array_index(ids, gint64, i));
        const BtClientRequest edit = {thread->edit_method, url, body, "application/json"};
        g_autoptr(BtReply) reply = bt_client_send(thread->client, &edit, error);

        if (reply && (reply->status == 403 || reply->status == 404))
            continue; /* someone else's, or deleted meanwhile */
        if (!reply || !bt_reply_check(reply, error))
            return false;
        bt_note("updated the comment");
        return true;
    }
    const BtClientRequest add = {"POST", thread->list_url, body, "application/json",
                                 .not_repeatable = true};
    g_autoptr(BtReply) reply = bt_client_send(thread->client, &add, error);
    if (reply && reply->status == 403)
        bt_note("no comment was posted, as the token may not write: %s", thread->remedy);
    else if (reply && bt_reply_check(reply, error))
        bt_note("posted a comment");
    else
        return false;
    return true;
}

static bool no_comment(const char *why)
{
    bt_note("no comment was posted, as %s", why);
    return true;
}

bool bt_gitlab_comment(const BtComment *comment, GError **error)
{
    const char *request = bt_nonempty(g_getenv("CI_MERGE_REQUEST_IID"));
    const char *api = bt_nonempty(g_getenv("CI_API_V4_URL"));
    const char *token = bt_nonempty(g_getenv("GITLAB_TOKEN"));
    /* A fork's pipeline runs in another project than the request is in. */
    const char *project =
        bt_or(g_getenv("CI_MERGE_REQUEST_PROJECT_ID"), bt_nonempty(g_getenv("CI_PROJECT_ID")));

    if (!request)
        return no_comment("this is not a merge request's pipeline");
    if (!token)
        return no_comment("GITLAB_TOKEN is not set; it needs the api scope, which a job's own "
                          "token lacks");
    if (!api || !project)
        return bt_fail(error, BT_ERROR_USAGE, "%s is not set; run this in a GitLab job",
                       api ? "CI_PROJECT_ID" : "CI_API_V4_URL");

    const BtClientOptions options = {
        api, "PRIVATE-TOKEN", token,
        .ca_file = bt_or(comment->ca_file, bt_nonempty(g_getenv("CI_SERVER_TLS_CA_FILE")))};
    g_autoptr(BtClient) client = bt_client_new(&options, error);
    g_autofree char *escaped = g_uri_escape_string(project, NULL, false);
    g_autofree char *url =
        g_build_path("/", api, "projects", escaped, "merge_requests", request, "notes", NULL);
    const Thread thread = {client, url, url, "PUT", "GITLAB_TOKEN needs the api scope"};
    return client && post(&thread, comment, error);
}

/* 0 if there is none. The ref names it only for the event `pull_request`. */
static gint64 pull_request_number(void)
{
    const char *ref = bt_or(g_getenv("GITHUB_REF"), ""), *path = g_getenv("GITHUB_EVENT_PATH");

    if (g_str_has_prefix(ref, "refs/pull/"))
        return g_ascii_strtoll(ref + strlen("refs/pull/"), NULL, 10);
    g_autoptr(json_t) event = path ? json_load_file(path, 0, NULL) : NULL;
    return bt_github_number(json_object_get(event, "pull_request"), "number");
}

bool bt_github_comment(const BtComment *comment, GError **error)
{
    gint64 number = pull_request_number();
    g_autofree char *api = NULL;

    if (number <= 0)
        return no_comment("this is not a pull request's run");
    g_autoptr(BtClient) client = bt_github_client_new(comment->ca_file, &api, error);
    if (!client)
        return false;

    g_autofree char *list = g_strdup_printf("%s/issues/%" G_GINT64_FORMAT "/comments", api, number);
    g_autofree char *edit = g_strconcat(api, "/issues/comments", NULL);
    const Thread thread = {client, list, edit, "PATCH",
                           "a fork's is read-only, and others need 'pull-requests: write'"};
    return post(&thread, comment, error);
}
