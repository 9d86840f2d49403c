/* The repository's Pages site: as a copy of the history, and as what a deployment would replace. */
#include "base/text.h"
#include "forge/github.h"

/* Failed deployments, this job's among them, may lie above the last good one. */
#define MOST_DEPLOYMENTS 30

static bool is_private(const json_t *pages)
{
    return json_is_false(json_object_get(pages, "public"));
}

/* The folder of the Pages site that --site-url names: "" for all of it, NULL for another site. */
static char *folder_in(const BtGithub *github, const json_t *pages)
{
    const char *url = bt_github_text(pages, "html_url");
    g_autofree char *root = g_build_path("/", url, "/", NULL);
    g_autofree char *ours = g_build_path("/", bt_or(github->options->site_url, url), "/", NULL);

    return *url && g_str_has_prefix(ours, root) ? g_strdup(ours + strlen(root)) : NULL;
}

void bt_github_read_site(BtGithub *github, BtCollection *collection)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) pages = bt_github_get(github, "/pages", &error);
    g_autofree char *folder = folder_in(github, pages);
    const char *url = bt_or(github->options->site_url, bt_github_text(pages, "html_url"));

    /* No token opens a private site. */
    if (folder && is_private(pages))
        return;
    if (*url)
        bt_collection_read_site(collection, github->client, url);
    /* A job that does not publish may have no permission for Pages. */
    else if (error && error->code != BT_ERROR_DENIED)
        bt_collection_copy_missed(collection, BT_SITE_SOURCE, error);
}

static bool is_success(const void *context G_GNUC_UNUSED, const json_t *status)
{
    return bt_equal(bt_github_text(status, "state"), "success");
}

/* The site's own `status` is null wherever a workflow deploys it. */
static bool was_deployed(BtGithub *github, bool *deployed, GError **error)
{
    g_autoptr(json_t) deployments = bt_github_list(github, "/deployments?environment=github-pages",
                                                   (BtPagedList){.most = MOST_DEPLOYMENTS}, error);

    *deployed = false;
    for (size_t i = 0; i < json_array_size(deployments) && !*deployed; i++) {
        g_autofree char *path =
            g_strdup_printf("/deployments/%" G_GINT64_FORMAT "/statuses",
                            bt_github_number(json_array_get(deployments, i), "id"));
        g_autoptr(json_t) successes =
            bt_github_list(github, path, (BtPagedList){.keep = is_success}, error);

        if (!successes)
            return false;
        *deployed = json_array_size(successes) > 0;
    }
    return deployments != NULL;
}

static BtReply *ask(BtGithub *github, const char *file, GError **error)
{
    g_autofree char *url = g_build_path("/", github->options->site_url, file, NULL);

    return bt_client_send(github->client, &(BtClientRequest){.url = url, .anonymous = true}, error);
}

#define SHARE_IT                                                                                   \
    "build that site in this job, and add a folder in it to the 'out' and 'site-url' of the "      \
    "publish action. To replace it instead, give --start-empty once"

static bool check_public_site(BtGithub *github, GError **error)
{
    /* A site that cannot be reached is reported as a copy that failed. */
    g_autoptr(BtReply) history = ask(github, BT_HISTORY_FILE, NULL);

    if (!history || history->status != 404)
        return true;
    g_autoptr(BtReply) front = ask(github, "/", error);
    g_autoptr(GError) unknown = NULL;
    bool deployed = front && front->status != 404;

    if (!front)
        return false;
    /* A site of downloads has no front page. */
    if (!deployed && !was_deployed(github, &deployed, &unknown) && unknown->code != BT_ERROR_DENIED)
        return bt_check(unknown, error);
    return !deployed ||
           bt_fail(error, BT_ERROR_INPUT,
                   "%s is a site that buildtrend did not make, and deploying would replace it; "
                   "nothing was written. To keep it, " SHARE_IT,
                   front->where);
}

static bool check_private_site(BtGithub *github, GError **error)
{
    bool has_history, deployed = false;

    if (!bt_github_has_history_artifact(github, &has_history, error) ||
        (!has_history && !was_deployed(github, &deployed, error)))
        return false;
    return !deployed ||
           bt_fail(error, BT_ERROR_INPUT,
                   "the Pages site is private, no artifact has a history, and deploying would "
                   "replace the site; nothing was written. If buildtrend made it, restore the "
                   "history from it, as docs/github.md says. If not, " SHARE_IT);
}

bool bt_github_check_site(BtGithub *github, GError **error)
{
    const BtForgeOptions *options = github->options;

    if (!options->site_url || options->for_check || options->start_empty)
        return true;
    g_autoptr(GError) unknown = NULL;
    g_autoptr(json_t) pages = bt_github_get(github, "/pages", &unknown);
    g_autofree char *folder = folder_in(github, pages);

    if (g_error_matches(unknown, BT_ERROR, BT_ERROR_UNAVAILABLE))
        return bt_check(unknown, error);
    if (!bt_equal(folder, ""))
        return true;
    return (is_private(pages) ? check_private_site : check_public_site)(github, error);
}
