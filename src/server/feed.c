/* GET /feed.xml: the current regressions of the projects that the caller may read. */
#include "pages/feed.h"

#include "base/each.h"
#include "pages/labels.h"
#include "server/compress.h"
#include "server/route.h"
#include "store/projects.h"
#include "views/changes/findings.h"

static const BtParamSpec query[] = {
    {"project", "NAME"}, {"site", "NAME"}, {"name", "NAME"}, {NULL}};

typedef struct {
    GArray *jobs;        /* BtFeedJob */
    GPtrArray *findings; /* owns theirs */
    GPtrArray *texts;    /* likewise */
} Feed;

static void add_param(GString *url, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(url, "%c%s=", strchr(url->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(url, value, NULL, false);
}

/* With the '?', or empty. */
static char *query_of(const char *project, const char *site, const char *name, const char *group)
{
    GString *text = g_string_new(NULL);

    add_param(text, "project", project);
    add_param(text, "site", site);
    add_param(text, "name", name);
    add_param(text, "group", group);
    return g_string_free(text, false);
}

static bool add_branch_history(const Feed *feed, BtStore *store, const BtJob *job,
                               const BtBranchHistory *branch_history, const char *group,
                               GError **error)
{
    GPtrArray *findings =
        bt_find_changes(store, job, &(BtFindingQuery){.branch_history = branch_history}, error);
    g_autofree char *names = query_of(job->project, job->site, job->name, group);

    if (!findings)
        return false;
    char *label = bt_job_label(job, group), *link = g_strconcat("./#/job", names, NULL);
    BtFeedJob it = {job, label, link, findings};
    BT_EACH (BtPoint, point, branch_history->points)
        it.newest_ms = MAX(it.newest_ms, bt_point_build(point)->start_ms);
    g_ptr_array_add(feed->findings, findings);
    g_ptr_array_add(feed->texts, label);
    g_ptr_array_add(feed->texts, link);
    g_array_append_val(feed->jobs, it);
    return true;
}

static bool add_job(const Feed *feed, BtStore *store, const BtJob *job, GError **error)
{
    g_autoptr(BtBranchHistory) first = bt_branch_history_load(store, job, NULL, NULL, error);

    for (guint i = 0; first && first->groups[i]; i++) {
        const char *group = first->groups[1] ? first->groups[i] : NULL;
        g_autoptr(BtBranchHistory) other =
            i ? bt_branch_history_load(store, job, NULL, group, error) : NULL;

        if ((i && !other) || !add_branch_history(feed, store, job, i ? other : first, group, error))
            return false;
    }
    return first != NULL;
}

static bool get_feed(const BtCall *call, GError **error)
{
    g_autoptr(BtParams) params = bt_params_new("");

    bt_params_declare(params, query);
    if (!bt_request_read_params(call->request, params, BT_QUERY_REFUSE_UNKNOWN, error))
        return false;
    BtBuildFilter filter = {.project = bt_params_get(params, "project"),
                            .site = bt_params_get(params, "site"),
                            .name = bt_params_get(params, "name")};
    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_READ, error);
    if (!lease || (filter.project &&
                   !bt_store_project_id(lease->store, filter.project, &(int64_t){0}, error)))
        return false;

    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(lease->store, &filter, error);
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(BtFeedJob));
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    if (!jobs)
        return false;
    BT_EACH_POINTER (const BtJob, job, jobs) {
        if (!add_job(&(Feed){listed, held, texts}, lease->store, job, error))
            return false;
    }

    g_autofree char *own = query_of(filter.project, filter.site, filter.name, NULL);
    g_autofree char *home = g_strconcat("./#/changes", own, NULL);
    g_autoptr(GString) xml = g_string_new(NULL);
    bt_append_feed(xml, listed, home, own);
    if (!bt_response_set_text(call->response, "application/atom+xml; charset=utf-8", xml->str,
                              error))
        return false;
    bt_response_compress(call->request, call->response);
    return true;
}

/* A feed reader sends its password only when it is asked for one. A project that does not exist
 * gets the same answer as a private one. */
static bool get_or_ask(const BtCall *call, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (get_feed(call, &failure) || failure->code != BT_ERROR_NOT_FOUND || call->caller->token)
        return bt_check(failure, error);
    return bt_fail(error, BT_ERROR_UNAUTHENTICATED,
                   "there is no such public project; a private one needs a token as the password");
}

static void refuse(BtResponse *response, const char *message)
{
    if (response->status == BT_HTTP_UNAUTHORIZED)
        bt_response_set_header(response, "WWW-Authenticate", "Basic realm=\"buildtrend\"");
    bt_refuse_as_cdash(response, message);
}

const BtRoute bt_route_feed = {
    .pattern = "/" BT_FEED_FILE,
    .methods = BT_CHOICES("GET"),
    .access = BT_STORE_READ,
    .shown = "/" BT_FEED_FILE,
    .summary = "Give the current regressions as an Atom feed",
    .handle = get_or_ask,
    .refuse = refuse,
};
