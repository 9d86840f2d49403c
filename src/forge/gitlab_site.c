/* Whether a run that found no history may publish. GitLab sends a visitor to its login both for a
 * private site and for one that does not exist, so only an earlier job can tell them apart. */
#include "base/text.h"
#include "forge/gitlab.h"

enum { MOST_JOBS = 1000, PAGE_BYTES = 1 << 20 };

#define KEEP_THE_SITE                                                                              \
    "To keep a site, put the charts in a folder of it: see \"A site that you already have\" in "   \
    "docs/gitlab.md. To replace it, run one pipeline with BUILDTREND_COLLECT_FLAGS=--start-empty"

/* A page that is too large to be the login is a page too. */
static bool has_front_page(const BtGitlab *gitlab, const char *site, BtCollection *collection)
{
    g_autofree char *url = g_build_path("/", site, "index.html", NULL);
    const BtClientRequest request = {.url = url, .max_bytes = PAGE_BYTES, .anonymous = true};
    g_autoptr(GError) error = NULL;
    g_autoptr(BtReply) reply = bt_client_send(gitlab->client, &request, &error);

    if ((reply && bt_reply_check(reply, &error)) || error->code == BT_ERROR_LIMIT)
        return true;
    bt_collection_copy_missed(collection, "the site's front page", error);
    return false;
}

static bool artifact_has_front_page(const BtGitlab *gitlab, BtCollection *collection)
{
    g_autofree char *url = bt_gitlab_latest_artifact_url(gitlab, "public/index.html");
    g_autoptr(GError) error = NULL;
    g_autoptr(BtReply) reply = bt_gitlab_get(gitlab, url, PAGE_BYTES, &error);

    if (reply || error->code == BT_ERROR_LIMIT)
        return true;
    bt_collection_copy_missed(collection, "the latest successful pipeline's site", error);
    return false;
}

/* GitLab 18 lets a job token list the project's jobs, but not its pipelines. Sets *listed. */
static bool project_has_published(const BtGitlab *gitlab, BtCollection *collection, bool *listed)
{
    g_autofree char *url = bt_gitlab_url(gitlab, gitlab->project_id, "jobs?scope=success");
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) jobs = bt_gitlab_list(gitlab, url, MOST_JOBS, &error);

    if (error && error->code == BT_ERROR_UNAVAILABLE)
        bt_collection_copy_failed(collection, "the project's jobs", error);
    *listed |= jobs != NULL;
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        if (bt_gitlab_job_published(gitlab, json_array_get(jobs, i)))
            return true;
    }
    return false;
}

bool bt_gitlab_job_published(const BtGitlab *gitlab, const json_t *job)
{
    return bt_equal(bt_json_text(job, "name"), gitlab->history_job) &&
           bt_equal(bt_json_text(job, "status"), "success") &&
           bt_equal(bt_json_text(job, "ref"), gitlab->default_branch);
}

void bt_gitlab_guard_site(const BtGitlab *gitlab, const BtGitlabSite *site,
                          BtCollection *collection)
{
    bool listed = site->pipelines_listed;

    if (!site->behind_login) {
        if (has_front_page(gitlab, site->url, collection))
            bt_collection_forbid_start(
                collection, "the project has a Pages site with no history in it, which publishing "
                            "would replace. " KEEP_THE_SITE);
    } else if (site->published || artifact_has_front_page(gitlab, collection) ||
               (!listed && project_has_published(gitlab, collection, &listed))) {
        bt_collection_forbid_start(
            collection,
            "an earlier job published a site, which is behind a login, and no copy of the history "
            "was found. If that site has a history.jsonl, put it in the checkout, name it in "
            "BUILDTREND_PAGES_FLAGS, and replace the site. " KEEP_THE_SITE);
    } else if (!listed && gitlab->options->no_package) {
        bt_collection_forbid_start(collection,
                                   "the site is behind a login, and may have the only copy of the "
                                   "history. If this is the first run, pass --start-empty once");
    }
}
