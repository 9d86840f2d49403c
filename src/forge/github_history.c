/* The places where a repository's history may be: its newest history artifacts, and its site.
 * An artifact holds the detail file too. */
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

static bool has_expired(const json_t *artifact)
{
    return json_is_true(json_object_get(artifact, "expired"));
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

static bool is_detail_file(const char *path)
{
    return path && g_str_has_suffix(path, ".detail");
}

static bool is_history_file(const BtGithub *github, const char *artifact G_GNUC_UNUSED,
                            const char *path)
{
    return !path || g_str_has_suffix(path, ".jsonl") || is_detail_file(path) ||
           bt_github_same_file(path, bt_or(github->options->history_name, BT_HISTORY_FILE));
}

/* Sets *whole if all that it holds is now in the collection. */
static bool read_artifact(BtGithub *github, const json_t *artifact, BtCollection *collection,
                          bool *whole, GError **error)
{
    g_autofree char *source = bt_github_artifact_label(artifact);
    g_autoptr(GPtrArray) files =
        bt_github_download(github, artifact, is_history_file, bt_limits.unpacked_bytes, error);

    if (!files)
        return false;
    guint read = 0, histories = 0;
    for (guint i = 0; i < files->len; i++) {
        const BtGithubFile *file = files->pdata[i];

        histories += !is_detail_file(file->path);
        read += is_detail_file(file->path)
                    ? bt_collection_add_detail(collection, source, file->bytes)
                    : bt_collection_add_copy(collection, file->name, file->bytes);
    }
    *whole = histories > 0 && read == files->len;
    return histories > 0 ||
           bt_fail(error, BT_ERROR_INPUT, "it holds no history; name the file with --history-name");
}

/* Reads the newest of those from `branch`, and tells whether it has any, expired or not. */
static bool read_branch(BtGithub *github, const GPtrArray *artifacts, const char *branch,
                        BtCollection *collection)
{
    int seen = 0, tried = 0, good = 0;

    for (guint i = 0; i < artifacts->len && tried < COPIES; i++) {
        const json_t *artifact = artifacts->pdata[i];

        if (!bt_equal(branch_of(artifact), branch))
            continue;
        seen++;
        if (has_expired(artifact))
            continue;
        g_autofree char *source = bt_github_artifact_label(artifact);
        g_autofree char *run = bt_json_id(json_object_get(artifact, "workflow_run"), "id");
        g_autoptr(GError) error = NULL;
        bool whole = false;

        if (!read_artifact(github, artifact, collection, &whole, &error))
            bt_collection_copy_missed(collection, source, error);
        tried += !g_error_matches(error, BT_ERROR, BT_ERROR_NOT_FOUND);
        /* An earlier attempt's is about to be overwritten, so it cannot be the one that stays. */
        if (whole && !bt_equal(run, github->forge.current_pipeline) && good++ > 0)
            g_ptr_array_add(github->superseded, bt_github_artifact_url(github, artifact));
    }
    if (seen && !tried && !bt_collection_has_history(collection)) {
        g_autofree char *source = g_strdup_printf("the '%s' artifacts", github->history_artifact);
        g_autoptr(GError) error = NULL;

        bt_fail(&error, BT_ERROR_NOT_FOUND,
                "they have all expired; docs/github.md explains how to restore the history");
        bt_collection_copy_failed(collection, source, error);
    }
    return seen > 0;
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

/* No order is promised, so every page is needed. */
static json_t *list_artifacts(BtGithub *github, GError **error)
{
    g_autofree char *name = g_uri_escape_string(github->history_artifact, NULL, false);
    g_autofree char *path = g_strconcat("/actions/artifacts?name=", name, NULL);

    return bt_github_list(github, path,
                          (BtPagedList){.member = "artifacts", .keep = is_own_history}, error);
}

bool bt_github_has_history_artifact(BtGithub *github, bool *has, GError **error)
{
    g_autoptr(json_t) listed = list_artifacts(github, error);

    *has = false;
    for (size_t i = 0; i < json_array_size(listed); i++)
        *has |= !has_expired(json_array_get(listed, i));
    return listed != NULL;
}

static void read_artifacts(BtGithub *github, BtCollection *collection)
{
    g_autofree char *source = g_strdup_printf("the '%s' artifacts", github->history_artifact);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) listed = list_artifacts(github, &error);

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

void bt_github_read_copies(BtForge *forge, const GPtrArray *recent G_GNUC_UNUSED,
                           BtCollection *collection)
{
    bt_github_read_site((BtGithub *)forge, collection);
    read_artifacts((BtGithub *)forge, collection);
}

/* The job's next step uploads the new copy. Until then the newest that was read stays. */
bool bt_github_delete_superseded(BtForge *forge, const char *path G_GNUC_UNUSED,
                                 GError **error G_GNUC_UNUSED)
{
    BtGithub *github = (BtGithub *)forge;

    if (!github->options->delete_old_copies ||
        !bt_equal(bt_github_text(github->current_run, "head_branch"), github->default_branch))
        return true;
    for (guint i = 0; i < github->superseded->len; i++) {
        const BtClientRequest request = {"DELETE", github->superseded->pdata[i]};
        g_autoptr(GError) refusal = NULL;
        g_autoptr(BtReply) reply = bt_client_send(github->client, &request, &refusal);

        if ((!reply || !bt_reply_check(reply, &refusal)) && refusal->code != BT_ERROR_NOT_FOUND) {
            bt_warn("old copies of the history stay until they expire; deleting them needs "
                    "'actions: write' under 'permissions': %s",
                    refusal->message);
            break;
        }
    }
    return true;
}
