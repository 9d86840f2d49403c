/* The places where a repository's history may be: its newest history artifacts, and its site. */
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "forge/github.h"

/* Runs that overlap each extend an older copy, so the newest alone may lack something. */
#define COPIES 4
/* That are asked whether they have become the default one. */
#define MOST_BRANCHES 20

static bool is_own_history(const void *context, const json_t *artifact)
{
    const BtGithub *github = context;

    /* A fork's run can use the same branch and artifact names. */
    return bt_equal(bt_github_text(artifact, "name"), github->history_artifact) &&
           bt_github_number(json_object_get(artifact, "workflow_run"), "head_repository_id") ==
               bt_github_number(github->repository, "id");
}

static const char *branch_of(const json_t *artifact)
{
    return bt_github_text(json_object_get(artifact, "workflow_run"), "head_branch");
}

static int newest_first(const void *a, const void *b)
{
    return g_strcmp0(bt_github_text(*(json_t *const *)b, "created_at"),
                     bt_github_text(*(json_t *const *)a, "created_at"));
}

static bool is_history_file(const BtGithub *github, const char *artifact G_GNUC_UNUSED,
                            const char *path)
{
    return !path || g_str_has_suffix(path, ".jsonl") ||
           bt_github_same_file(path, bt_or(github->options->history_name, BT_HISTORY_FILE));
}

static bool read_artifact(BtGithub *github, const json_t *artifact, BtCollection *collection,
                          GError **error)
{
    g_autoptr(GPtrArray) files =
        bt_github_download(github, artifact, is_history_file, bt_limits.unpacked_bytes, error);

    if (!files)
        return false;
    for (guint i = 0; i < files->len; i++) {
        const BtGithubFile *file = files->pdata[i];
        bt_collection_add_copy(collection, file->name, file->bytes);
    }
    return files->len > 0 ||
           bt_fail(error, BT_ERROR_INPUT, "it holds no history; name the file with --history-name");
}

/* Reads the newest of those from `branch`, and tells whether it has any that have not expired. */
static bool read_branch(BtGithub *github, const GPtrArray *artifacts, const char *branch,
                        BtCollection *collection)
{
    int tried = 0;
    bool expired = false;

    for (guint i = 0; i < artifacts->len && tried < COPIES; i++) {
        const json_t *artifact = artifacts->pdata[i];

        if (!bt_equal(branch_of(artifact), branch))
            continue;
        if (json_is_true(json_object_get(artifact, "expired"))) {
            expired = true;
            continue;
        }
        g_autofree char *source = bt_github_artifact_label(artifact);
        g_autoptr(GError) error = NULL;

        if (!read_artifact(github, artifact, collection, &error))
            bt_collection_copy_missed(collection, source, error);
        tried += !g_error_matches(error, BT_ERROR, BT_ERROR_NOT_FOUND);
    }
    if (expired && !tried)
        bt_warn("every '%s' artifact has expired", github->history_artifact);
    return tried > 0;
}

/* Artifacts keep their branch's old name, which the API redirects to the new one. */
static bool became_default(BtGithub *github, const char *branch)
{
    g_autofree char *escaped = g_uri_escape_string(branch, NULL, false);
    g_autofree char *path = g_strconcat("/branches/", escaped, NULL);
    g_autoptr(json_t) found = bt_github_get(github, path, NULL);

    return bt_equal(bt_github_text(found, "name"), github->default_branch);
}

static void read_renamed_branch(BtGithub *github, const GPtrArray *artifacts,
                                BtCollection *collection)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);

    g_hash_table_add(asked, (char *)github->default_branch);
    for (guint i = 0; i < artifacts->len && g_hash_table_size(asked) <= MOST_BRANCHES; i++) {
        const char *branch = branch_of(artifacts->pdata[i]);

        if (g_hash_table_add(asked, (char *)branch) && became_default(github, branch)) {
            read_branch(github, artifacts, branch, collection);
            return;
        }
    }
}

static void read_artifacts(BtGithub *github, BtCollection *collection)
{
    g_autofree char *source = g_strdup_printf("the '%s' artifacts", github->history_artifact);
    g_autofree char *name = g_uri_escape_string(github->history_artifact, NULL, false);
    g_autofree char *path = g_strconcat("/actions/artifacts?name=", name, NULL);
    g_autoptr(GError) error = NULL;
    /* No order is promised, so every page is needed. */
    g_autoptr(json_t) listed = bt_github_list(
        github, path, (BtPagedList){.member = "artifacts", .keep = is_own_history}, &error);

    if (!listed) {
        bt_collection_copy_failed(collection, source, error);
        return;
    }
    g_autoptr(GPtrArray) artifacts = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(listed); i++)
        g_ptr_array_add(artifacts, json_array_get(listed, i));
    g_ptr_array_sort(artifacts, newest_first);
    if (!read_branch(github, artifacts, github->default_branch, collection))
        read_renamed_branch(github, artifacts, collection);
}

/* BT_ERROR_NOT_FOUND unless there is a site that is known to be readable without a login. */
static char *find_site(BtGithub *github, GError **error)
{
    if (github->options->site_url)
        return g_strdup(github->options->site_url);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) pages = bt_github_get(github, "/pages", &cause);
    const char *url = bt_github_text(pages, "html_url");

    if (*url && !json_is_false(json_object_get(pages, "public")))
        return g_strdup(url);
    /* A job that does not publish has no permission for Pages. */
    if (pages || g_error_matches(cause, BT_ERROR, BT_ERROR_DENIED))
        bt_fail(error, BT_ERROR_NOT_FOUND, "there is no public site");
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static void read_site(BtGithub *github, BtCollection *collection)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *site = find_site(github, &error);

    if (site)
        bt_collection_read_site(collection, github->client, site);
    else
        bt_collection_copy_missed(collection, BT_SITE_SOURCE, error);
}

void bt_github_read_copies(BtForge *forge, const GPtrArray *recent G_GNUC_UNUSED,
                           BtCollection *collection)
{
    read_site((BtGithub *)forge, collection);
    read_artifacts((BtGithub *)forge, collection);
}
