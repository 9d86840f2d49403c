#include "views/choice.h"

#include "base/each.h"
#include "base/text.h"
#include "model/merge_queue.h"
#include "store/projects.h"

const BtParamSpec bt_choice_params[] = {
    {"build", "ID", "The build with this id (default: the latest that matches the flags below)"},
    {"project", "NAME", "In this project"},
    {"group", "NAME", "In this group, such as Nightly or CI"},
    {"site", "NAME", "On this machine"},
    {"name", "NAME", "With this job or build name"},
    {"start", "TIME", "Started at this time, or on this date"},
    {"commit", "SHA", "At the commit with this hash or prefix"},
    {"branch", "NAME", "On this branch"},
    {NULL},
};

bool bt_choice_filter(const BtParams *params, BtBuildFilter *filter, GError **error)
{
    const char *start = bt_params_get(params, "start");

    *filter = (BtBuildFilter){
        .project = bt_params_get(params, "project"),
        .group = bt_params_get(params, "group"),
        .site = bt_params_get(params, "site"),
        .name = bt_params_get(params, "name"),
        .commit = bt_params_get(params, "commit"),
        .branch = bt_params_get(params, "branch"),
    };
    if (start && !bt_time_parse(start, &filter->start, error)) {
        if (error)
            (*error)->code = BT_ERROR_USAGE;
        return false;
    }
    return bt_params_get_int(params, "build", 1, INT64_MAX, &filter->id, error);
}

enum { MOST_QUOTED = 60 }; /* the message must fit into an HTTP header */

/* Adds to `message` if no job has `wanted` as the member at `offset`. */
static void append_unknown_name(GString *message, const GPtrArray *jobs, const char *what,
                                const char *wanted, size_t offset)
{
    g_autofree const char **names = g_new0(const char *, jobs->len + 1);

    for (guint i = 0; i < jobs->len; i++)
        names[i] = G_STRUCT_MEMBER(char *, jobs->pdata[i], offset);
    if (!wanted || g_strv_contains(names, wanted))
        return;

    const char *closest = bt_text_closest(wanted, names);
    g_autofree char *shown = bt_text_shorten(wanted, MOST_QUOTED);
    g_string_append_printf(message, "; there is no %s '%s'", what, shown);
    if (closest)
        g_string_append_printf(message, " (did you mean '%s'?)", closest);
}

/* `project` NULL stands for any. */
static bool has_job_of(const GPtrArray *jobs, const char *project)
{
    BT_EACH_POINTER (const BtJob, job, jobs) {
        if (!project || bt_equal(job->project, project))
            return true;
    }
    return false;
}

#define NO_MATCH "no build matches"

char *bt_explain_no_match(BtStore *store, const BtBuildFilter *filter)
{
    bool has_names = filter->project || filter->site || filter->name;
    bool may_hide = bt_store_hides_projects(store);
    g_autoptr(GPtrArray) jobs =
        has_names || may_hide ? bt_store_find_jobs(store, &(BtBuildFilter){0}, NULL) : NULL;
    GString *message = g_string_new(NO_MATCH);

    if (jobs) {
        append_unknown_name(message, jobs, "project", filter->project, offsetof(BtJob, project));
        append_unknown_name(message, jobs, "site", filter->site, offsetof(BtJob, site));
        append_unknown_name(message, jobs, "job", filter->name, offsetof(BtJob, name));
        /* It goes only by what the reader sees, so it does not tell whether there is one. */
        if (may_hide && !has_job_of(jobs, filter->project))
            g_string_append(
                message,
                "; a private project is read only with its token (see 'buildtrend token')");
    }
    return g_string_free(message, false);
}

char *bt_choice_hint(const BtViewCall *call)
{
    BtBuildFilter filter;
    g_autofree char *message = bt_choice_filter(call->params, &filter, NULL)
                                   ? bt_explain_no_match(call->store, &filter)
                                   : NULL;

    return bt_equal(message, NO_MATCH) ? NULL : g_steal_pointer(&message);
}

static BtBuild *take_build(GPtrArray *builds, guint index)
{
    BtBuild *build = builds->pdata[index];

    builds->pdata[index] = g_new0(BtBuild, 1); /* for the array to free in its place */
    return build;
}

/* The match that started last determines the job and the branch. It is nearly always of the newest
 * commit too, and then the job's other builds are not read. */
BtBuild *bt_choose_build_by(BtStore *store, BtBuildFilter filter, GError **error)
{
    filter.limit = 1;
    g_autoptr(GPtrArray) last = bt_store_find_builds(store, &filter, error);
    bool has_later = false;

    if (!last)
        return NULL;
    if (last->len == 0) {
        g_autofree char *message = bt_explain_no_match(store, &filter);

        bt_fail(error, BT_ERROR_NOT_FOUND, "%s", message);
        return NULL;
    }
    const BtBuild *build = last->pdata[0];
    if (!filter.id && build->commit && !bt_equal(filter.commit, build->commit) &&
        !bt_store_has_later_commit(store, build, &has_later, error))
        return NULL;
    if (!has_later)
        return take_build(last, 0);

    filter.limit = 0;
    filter.job_id = build->job_id;
    g_autoptr(GPtrArray) builds = bt_store_find_builds(store, &filter, error);
    if (builds && builds->len == 0) /* pruned meanwhile */
        return take_build(last, 0);
    int latest = builds ? bt_branch_history_latest(store, builds, error) : -1;
    return latest >= 0 ? take_build(builds, (guint)latest) : NULL;
}

/* A branch that is built only in its merge queue has no build under its own name. */
static bool follow_merge_queue(BtStore *store, BtBuildFilter *filter, GError **error)
{
    BtBuildFilter any = *filter;

    any.limit = 1;
    g_autoptr(GPtrArray) own = bt_store_find_builds(store, &any, error);
    if (!own || own->len > 0)
        return own != NULL;
    any.limit = 0;
    any.branch = NULL;
    g_autoptr(GPtrArray) builds = bt_store_find_builds(store, &any, error);
    g_autoptr(GHashTable) tried = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; builds && i < builds->len; i++) {
        BtBuild *build = builds->pdata[i];
        if (!bt_queue_entry_parse(build->branch, &(BtQueueEntry){0}) ||
            !g_hash_table_add(tried, &build->job_id))
            continue;
        g_autoptr(BtJob) job = bt_store_job_of(store, build, error);
        g_autoptr(BtBranchHistory) branch_history =
            job ? bt_branch_history_load(store, job, filter->branch, filter->group, error) : NULL;
        if (!branch_history)
            return false;
        for (guint at = branch_history->points->len; at-- > 0;) {
            const BtBuild *merged =
                g_array_index(branch_history->points, BtPoint, at).builds->pdata[0];
            for (guint k = i; k < builds->len; k++) {
                if (((const BtBuild *)builds->pdata[k])->id == merged->id) {
                    *filter = (BtBuildFilter){.id = merged->id};
                    return true;
                }
            }
        }
    }
    return builds != NULL;
}

BtBuild *bt_choose_build(const BtViewCall *call, GError **error)
{
    BtBuildFilter filter;

    if (!bt_choice_filter(call->params, &filter, error) ||
        (filter.branch && !follow_merge_queue(call->store, &filter, error)))
        return NULL;
    return bt_choose_build_by(call->store, filter, error);
}

GPtrArray *bt_choose_jobs(BtStore *store, BtBuildFilter filter, GError **error)
{
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(store, &filter, error);

    if (!jobs || (!filter.id && !filter.start.length_ms && !filter.commit))
        return g_steal_pointer(&jobs);
    filter.branch = NULL; /* a job's branch history has builds that name no branch, too */
    g_autoptr(GPtrArray) builds = bt_store_find_builds(store, &filter, error);
    g_autoptr(GHashTable) built = g_hash_table_new(g_int64_hash, g_int64_equal);
    if (!builds)
        return NULL;
    for (guint i = 0; i < builds->len; i++)
        g_hash_table_add(built, &((BtBuild *)builds->pdata[i])->job_id);
    for (guint i = jobs->len; i-- > 0;) {
        if (!g_hash_table_contains(built, &((BtJob *)jobs->pdata[i])->id))
            g_ptr_array_remove_index(jobs, i);
    }
    return g_steal_pointer(&jobs);
}

BtBranchHistory *bt_choose_branch_history_on(const BtViewCall *call, const BtJob *job,
                                             const BtBuild *build, const char *branch,
                                             GError **error)
{
    const char *group = bt_params_get(call->params, "group");

    if (!group && bt_params_get(call->params, "build"))
        return bt_branch_history_load_on(call->store, job, branch, build, error);
    return bt_branch_history_load(call->store, job, branch, group, error);
}

static bool has_build(const BtBranchHistory *branch_history, const BtBuild *build)
{
    BT_EACH (BtPoint, point, branch_history->points) {
        BT_EACH_POINTER (const BtBuild, it, point->builds) {
            if (it->id == build->id)
                return true;
        }
    }
    return false;
}

BtBranchHistory *bt_choose_branch_history(const BtViewCall *call, const BtJob *job,
                                          const BtBuild *build, bool must_have_it, GError **error)
{
    const char *branch = bt_params_get(call->params, "branch");
    g_autoptr(BtBranchHistory) branch_history =
        bt_choose_branch_history_on(call, job, build, branch, error);

    if (!branch_history || branch || !build->branch ||
        (must_have_it ? has_build(branch_history, build) : branch_history->points->len > 0))
        return g_steal_pointer(&branch_history);
    return bt_choose_branch_history_on(call, job, build, build->branch, error);
}
