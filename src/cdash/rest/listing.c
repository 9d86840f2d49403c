#include "cdash/rest/listing.h"

#include "base/text.h"
#include "cdash/rest/days.h"
#include "cdash/rest/values.h"
#include "store/projects.h"

#define DATE "%Y-%m-%d"

void bt_listing_clear(BtListing *listing)
{
    g_clear_pointer(&listing->found, g_ptr_array_unref);
    g_clear_pointer(&listing->site_ids, g_hash_table_unref);
    g_clear_pointer(&listing->filter, bt_filter_free);
    g_clear_pointer(&listing->builds, bt_cdash_builds_free);
    json_decref(listing->answer);
}

/* BT_UNKNOWN if it is absent or no date, which CDash ignores. */
static int64_t day_param(GHashTable *query, const char *name)
{
    const char *text = bt_rest_param(query, name);
    int64_t ms;

    return text && bt_rest_parse_instant(text, &ms, NULL) ? ms / BT_DAY_MS : BT_UNKNOWN;
}

typedef struct {
    int64_t first, last;
} Days;

static Days requested_days(GHashTable *query)
{
    int64_t begin = day_param(query, "begin"), end = day_param(query, "end");
    int64_t only = bt_known(MAX(begin, end)) ? MAX(begin, end) : day_param(query, "date");

    return bt_known(begin) && bt_known(end) ? (Days){MIN(begin, end), only} : (Days){only, only};
}

/* Unless some were asked for, the day of the latest build. */
static bool choose_days(const BtListing *listing, BtStore *store, const BtProject *project,
                        const BtNightly *nightly, Days *days, GError **error)
{
    if (bt_known(days->first) && !listing->parent)
        return true;

    BtBuildFilter filter = {.project = project->name,
                            .id = listing->parent ? listing->parent->stored->id : 0,
                            .limit = 1};
    g_autoptr(GPtrArray) latest = bt_store_find_builds(store, &filter, error);
    if (!latest)
        return false;
    int64_t ms = latest->len ? ((const BtBuild *)latest->pdata[0])->start_ms : bt_now_ms();
    days->first = days->last = bt_nightly_day_of(nightly, ms);
    return true;
}

static void describe_days(json_t *answer, Days days, int64_t opening_ms)
{
    json_object_set_new(answer, "date", bt_rest_time(days.last * BT_DAY_MS, DATE));
    json_object_set_new(answer, "begin", bt_rest_time(days.first * BT_DAY_MS, DATE));
    json_object_set_new(answer, "end", bt_rest_time(days.last * BT_DAY_MS, DATE));
    json_object_set_new(answer, "previousdate", bt_rest_time((days.first - 1) * BT_DAY_MS, DATE));
    json_object_set_new(answer, "nextdate",
                        bt_rest_time(MIN((days.last + 1) * BT_DAY_MS, BT_MAX_TIME_MS), DATE));
    json_object_set_new(answer, "unixtimestamp", json_integer(opening_ms / 1000));
}

static bool find_builds(BtListing *listing, BtStore *store, GHashTable *query,
                        const BtProject *project, GError **error)
{
    BtNightly nightly;
    Days days = requested_days(query);

    if (!bt_nightly_parse(project->nightly_start, &nightly, error))
        return false;
    g_autoptr(GTimeZone) zone = nightly.zone;
    bool requested = bt_known(days.first);
    if (!choose_days(listing, store, project, &nightly, &days, error))
        return false;
    int64_t from = bt_nightly_start_ms(&nightly, days.first);
    int64_t to = bt_nightly_start_ms(&nightly, days.last + 1);
    describe_days(listing->answer, days, from);

    BtBuildFilter filter = {
        .project = project->name,
        .id = listing->parent ? listing->parent->stored->id : 0,
        .site = bt_filter_required_text(listing->filter, "site"),
        .name = bt_filter_required_text(listing->filter, "buildname"),
        .group = bt_filter_required_text(listing->filter, "groupname"),
    };
    bool windowed = !listing->parent && !bt_filter_chooses_dates(listing->filter);
    /* The store reads a span shorter than a day, as when clocks go forward, in another way. */
    if (windowed)
        filter.start = (BtTimeSpan){from, MAX(to - from, BT_DAY_MS)};
    json_object_set_new(listing->answer, "daysfrom",
                        json_string(!windowed   ? "filters"
                                    : requested ? "query"
                                                : "latest"));
    listing->future = requested && windowed && from > bt_now_ms();

    g_autoptr(GPtrArray) found = bt_cdash_find_builds(listing->builds, &filter, error);
    listing->found = g_ptr_array_new();
    for (guint i = 0; found && i < found->len; i++) {
        BtCdashBuild *build = found->pdata[i];
        if (!windowed || build->start_ms < to)
            g_ptr_array_add(listing->found, build);
    }
    return found != NULL;
}

bool bt_listing_open(BtListing *listing, BtStore *store, GHashTable *query, BtRestList list,
                     GError **error)
{
    const char *name = bt_rest_param(query, "project");
    g_autoptr(GPtrArray) projects = bt_store_find_projects(store, name, error);
    int64_t parent_id;

    if (!projects)
        return false;
    if (projects->len == 0)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no project '%s'", name);

    const BtProject *project = projects->pdata[0];
    listing->answer =
        json_pack("{ss ss ss sI ss}", "version", "buildtrend", "title", name, "projectname", name,
                  "projectid", (json_int_t)project->id, "nightlytime", project->nightly_start);
    listing->builds = bt_cdash_builds_new(store);
    listing->filter = bt_filter_read(query, list, error);
    if (!listing->filter || !bt_rest_count_param(query, "limit", &listing->limit, error) ||
        !bt_rest_count_param(query, "parentid", &parent_id, error))
        return false;
    if (parent_id) {
        listing->parent = bt_cdash_get_build(listing->builds, parent_id, error);
        if (!listing->parent)
            return false;
        if (listing->parent->parent || !bt_equal(listing->parent->stored->project, name))
            return bt_fail(error, BT_ERROR_NOT_FOUND,
                           "parentid names no top-level build of project '%s'", name);
    }
    if (!find_builds(listing, store, query, project, error))
        return false;
    listing->site_ids = bt_cdash_site_ids(store, error);
    return listing->site_ids != NULL;
}

json_int_t bt_listing_site_id(const BtListing *listing, const BtCdashBuild *build)
{
    const int64_t *id = g_hash_table_lookup(listing->site_ids, build->stored->site);

    return id ? *id : 0;
}

json_t *bt_listing_without_project(void)
{
    return json_pack("{ss}", "error", "name a project with project=NAME");
}
