/* GitHub's REST conventions: paged lists, and artifacts that are zips or bare files. */
#include "base/text.h"
#include "forge/github.h"
#include "formats/archive.h"

#include <string.h>

static gint64 number_in(const BtReply *reply, const char *header)
{
    return g_ascii_strtoll(bt_or(bt_reply_header(reply, header), ""), NULL, 10);
}

static bool check_granted(const void *context, const BtReply *reply, GError **error)
{
    BtGithub *github = (BtGithub *)context;
    bool granted = bt_reply_check(reply, error);

    github->requests_left = number_in(reply, "x-ratelimit-remaining");
    github->requests_an_hour = number_in(reply, "x-ratelimit-limit");
    if (reply->status == 403)
        g_prefix_error(error, "the job needs '%s: read' under 'permissions': ",
                       strstr(reply->where, "/deployments") ? "deployments" : "actions");
    return granted;
}

json_t *bt_github_get(BtGithub *github, const char *path, GError **error)
{
    g_autofree char *url = g_strconcat(github->api_url, path, NULL);
    g_autoptr(BtReply) reply = bt_client_get(github->client, url, error);

    return reply && check_granted(github, reply, error) ? bt_reply_json(reply, error) : NULL;
}

json_t *bt_github_list(BtGithub *github, const char *path, BtPagedList list, GError **error)
{
    g_autofree char *url = g_strconcat(github->api_url, path, NULL);

    list.url = url;
    list.check = check_granted;
    list.context = github;
    return bt_read_paged_list(github->client, &list, error);
}

bool bt_github_same_file(const char *a, const char *b)
{
    g_autofree char *name_a = g_path_get_basename(a);
    g_autofree char *name_b = g_path_get_basename(b);

    return bt_equal(name_a, name_b);
}

static void free_file(void *data)
{
    BtGithubFile *file = data;

    g_free(file->name);
    g_free(file->path);
    bt_spool_free(file->bytes);
    g_free(file);
}

static void add_file(GPtrArray *files, char *name, const char *path, BtSpool *bytes)
{
    BtGithubFile *file = g_new(BtGithubFile, 1);

    file->name = name;
    file->path = g_strdup(path);
    file->bytes = bytes;
    g_ptr_array_add(files, file);
}

GPtrArray *bt_github_download(BtGithub *github, const json_t *artifact, BtGithubWanted *wanted,
                              int64_t max_bytes, GError **error)
{
    const char *name = bt_github_text(artifact, "name");
    g_autofree char *label = bt_github_artifact_label(artifact);
    g_autofree char *artifact_url = bt_github_artifact_url(github, artifact);
    g_autofree char *url = g_strconcat(artifact_url, "/zip", NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_file);
    g_autoptr(BtReply) reply =
        bt_client_send(github->client, &(BtClientRequest){.url = url}, error);

    if (!reply || !bt_reply_check(reply, error))
        return NULL;
    if (!bt_zip_recognise(reply->body)) {
        if (wanted(github, name, NULL))
            add_file(files, g_steal_pointer(&label), NULL, g_steal_pointer(&reply->body));
        return g_steal_pointer(&files);
    }
    g_autoptr(BtZip) zip = bt_zip_open(label, reply->body, max_bytes, error);
    if (!zip)
        return NULL;

    const char *path;
    int status;
    while ((status = bt_zip_next(zip, &path, error)) > 0) {
        if (g_str_has_suffix(path, "/") || !wanted(github, name, path))
            continue;
        BtSpool *bytes = bt_zip_unpack(zip, error);
        if (!bytes)
            return NULL;
        add_file(files, g_strdup_printf("%s: %s", label, path), path, bytes);
    }
    return status == 0 ? g_steal_pointer(&files) : NULL;
}

char *bt_github_artifact_url(const BtGithub *github, const json_t *artifact)
{
    return g_strdup_printf("%s/actions/artifacts/%" G_GINT64_FORMAT, github->api_url,
                           bt_github_number(artifact, "id"));
}

char *bt_github_artifact_label(const json_t *artifact)
{
    return g_strdup_printf("artifact '%s' of run %" G_GINT64_FORMAT,
                           bt_github_text(artifact, "name"),
                           bt_github_number(json_object_get(artifact, "workflow_run"), "id"));
}
