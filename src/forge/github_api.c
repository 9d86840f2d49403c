/* GitHub's REST conventions: paged lists, and artifacts that are zips or bare files. */
#include "base/text.h"
#include "forge/github.h"
#include "formats/zip.h"

#include <string.h>

#define MAX_PAGES 1000

static json_t *read_json(const BtReply *reply, GError **error)
{
    json_t *body = bt_reply_json(reply, error);

    if (!body && reply->status == 403)
        g_prefix_error(error, "the job needs 'actions: read' under 'permissions': ");
    return body;
}

json_t *bt_github_get(BtGithub *github, const char *path, GError **error)
{
    g_autofree char *url = g_strconcat(github->api_url, path, NULL);
    g_autoptr(BtReply) reply = bt_client_get(github->client, url, error);

    return reply ? read_json(reply, error) : NULL;
}

static char *next_page(const BtReply *reply)
{
    const char *links = bt_or(bt_reply_header(reply, "link"), "");
    const char *relation = strstr(links, "rel=\"next\"");
    const char *start = relation ? g_strrstr_len(links, relation - links, "<") : NULL;

    return start ? g_strndup(start + 1, strcspn(start + 1, ">")) : NULL;
}

/* Adds the page at *url to `items`, and replaces *url with the next one's, or NULL. */
static bool read_page(BtGithub *github, const BtGithubListing *listing, char **url, json_t *items,
                      GError **error)
{
    g_autoptr(BtReply) reply = bt_client_get(github->client, *url, error);
    g_autoptr(json_t) page = reply ? read_json(reply, error) : NULL;

    if (!page)
        return false;
    const json_t *listed = json_object_get(page, listing->member);
    if (!json_is_array(listed))
        return bt_fail(error, BT_ERROR_INPUT, "%s: the reply has no list of %s", reply->where,
                       listing->member);
    g_clear_pointer(url, g_free);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_t *item = json_array_get(listed, i);

        if (listing->keep && !listing->keep(github, item))
            continue;
        json_array_append(items, item);
        if (json_array_size(items) == listing->most)
            return true;
    }
    *url = next_page(reply);
    return !*url || bt_url_same_origin(*url, github->api_url) ||
           bt_fail(error, BT_ERROR_INPUT, "%s: the next page is on another server", reply->where);
}

json_t *bt_github_list(BtGithub *github, const BtGithubListing *listing, GError **error)
{
    g_autoptr(json_t) items = json_array();
    g_autofree char *url = g_strconcat(github->api_url, listing->path, NULL);

    for (int pages = 0; url; pages++) {
        if (pages == MAX_PAGES) {
            bt_fail(error, BT_ERROR_LIMIT, "the list of %s is longer than the limit of %d pages",
                    listing->member, MAX_PAGES);
            return NULL;
        }
        if (!read_page(github, listing, &url, items, error))
            return NULL;
    }
    return g_steal_pointer(&items);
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
    bt_spool_free(file->bytes);
    g_free(file);
}

static void add_file(GPtrArray *files, char *name, BtSpool *bytes)
{
    BtGithubFile *file = g_new(BtGithubFile, 1);

    file->name = name;
    file->bytes = bytes;
    g_ptr_array_add(files, file);
}

GPtrArray *bt_github_download(BtGithub *github, const json_t *artifact, BtGithubWanted *wanted,
                              int64_t max_bytes, GError **error)
{
    const char *name = bt_github_text(artifact, "name");
    g_autofree char *label = bt_github_artifact_label(artifact);
    g_autofree char *url = g_strdup_printf("%s/actions/artifacts/%" G_GINT64_FORMAT "/zip",
                                           github->api_url, bt_github_number(artifact, "id"));
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_file);
    g_autoptr(BtReply) reply =
        bt_client_send(github->client, &(BtClientRequest){.url = url}, error);

    if (!reply || !bt_reply_check(reply, error))
        return NULL;
    if (!bt_zip_recognise(reply->body)) {
        if (wanted(github, name, NULL))
            add_file(files, g_steal_pointer(&label), g_steal_pointer(&reply->body));
        return g_steal_pointer(&files);
    }
    g_autoptr(BtZip) zip = bt_zip_open(label, reply->body, max_bytes, error);
    if (!zip)
        return NULL;
    for (guint i = 0; i < bt_zip_count(zip); i++) {
        const char *path = bt_zip_path(zip, i);

        if (g_str_has_suffix(path, "/") || !wanted(github, name, path))
            continue;
        BtSpool *bytes = bt_zip_unpack(zip, i, error);
        if (!bytes)
            return NULL;
        add_file(files, g_strdup_printf("%s: %s", label, path), bytes);
    }
    return g_steal_pointer(&files);
}

char *bt_github_artifact_label(const json_t *artifact)
{
    return g_strdup_printf("artifact '%s' of run %" G_GINT64_FORMAT,
                           bt_github_text(artifact, "name"),
                           bt_github_number(json_object_get(artifact, "workflow_run"), "id"));
}
