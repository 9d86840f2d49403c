#include "forge/comment.h"

#include "base/log.h"
#include "base/text.h"
#include "forge/github.h"
#include "forge/gitlab.h"
#include "formats/json_read.h"
#include "formats/json_write.h"

#include <string.h>

enum { MOST_BYTES = 60000 /* GitHub takes 65,536 characters */ };

typedef struct {
    BtClient *client;
    const char *list_url;
    const char *edit_url, *edit_method; /* the comment's id is added to the URL */
    const char *remedy;                 /* for a token that may not write */
} Thread;

/* A reply that quotes the comment has the marker too, but not at its start. */
static bool is_marked(const void *marker, const json_t *comment)
{
    return g_str_has_prefix(bt_or(bt_json_text(comment, "body"), ""), marker);
}

static BtSpool *request_body(const char *marker, const char *markdown, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(BtSpool) body = bt_spool_new();

    g_string_printf(text, "%s\n\n%s", marker, markdown);
    if (text->len > MOST_BYTES) {
        g_string_truncate(text, (size_t)(g_strrstr_len(text->str, MOST_BYTES, "\n") - text->str));
        g_string_append(text, "\n\nThe rest is in the job's log.\n");
    }
    BtJsonWriter *object = bt_json_begin_object(json);
    bt_json_put(object, "body", bt_text(text->str));
    bt_json_end(object);
    return bt_spool_write(body, json->str, json->len, error) ? g_steal_pointer(&body) : NULL;
}

static bool post(const Thread *thread, const BtComment *comment, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, comment->id, -1);
    g_autofree char *marker = g_strdup_printf("<!-- buildtrend %.16s -->", digest);
    const BtPagedList list = {thread->list_url, .keep = is_marked, .context = marker};
    g_autoptr(BtSpool) body = request_body(marker, comment->markdown, error);
    g_autoptr(json_t) marked = body ? bt_read_paged_list(thread->client, &list, error) : NULL;

    if (!marked)
        return false;
    for (size_t i = 0; i < json_array_size(marked); i++) {
        g_autofree char *id = bt_json_id(json_array_get(marked, i), "id");
        g_autofree char *url = g_build_path("/", thread->edit_url, bt_or(id, "0"), NULL);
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
    /* A fork's pipeline runs in another project than the request is in. */
    const char *project =
        bt_or(g_getenv("CI_MERGE_REQUEST_PROJECT_ID"), bt_nonempty(g_getenv("CI_PROJECT_ID")));

    if (!request)
        return no_comment("this is not a merge request's pipeline");
    if (!bt_nonempty(g_getenv("GITLAB_TOKEN")))
        return no_comment("GITLAB_TOKEN is not set; it needs the api scope, which a job's own "
                          "token lacks");
    if (!api || !project)
        return bt_fail(error, BT_ERROR_USAGE, "%s is not set; run this in a GitLab job",
                       api ? "CI_PROJECT_ID" : "CI_API_V4_URL");

    g_autoptr(BtClient) client = bt_gitlab_client_new(BT_GITLAB_OWN_TOKEN, comment->ca_file, error);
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
    g_autoptr(BtInput) input = path ? bt_input_open(path, NULL) : NULL;
    g_autoptr(json_t) event = input ? bt_json_load(input, NULL, NULL) : NULL;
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
