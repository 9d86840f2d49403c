#include "views/branch_history.h"

#include "analysis/detect/detect.h"
#include "analysis/order.h"
#include "base/text.h"
#include "views/branch.h"

enum { RECENT_BUILDS = 12 };

static _Thread_local struct {
    BtStore *store;
    const BtJob *job;
    BtBranchHistory *branch_history;
} lent;

static void clear_point(void *point)
{
    g_ptr_array_unref(((BtPoint *)point)->builds);
}

static void add_lone_build(GArray *points, BtBuild *build)
{
    BtPoint point = {.builds = g_ptr_array_new()};

    g_ptr_array_add(point.builds, build);
    g_array_append_val(points, point);
}

static BtBuild *oldest(const GPtrArray *builds)
{
    return builds->pdata[builds->len - 1];
}

/* `lone` has the builds with no commit, newest first; they go between the commits by start time. */
static void add_points(GArray *points, const GArray *order, GHashTable *by_commit, GPtrArray *lone)
{
    for (guint i = 0; i < order->len; i++) {
        const BtOrdered *ordered = &g_array_index(order, BtOrdered, i);
        GPtrArray *builds = g_hash_table_lookup(by_commit, ordered->revision->sha);
        BtPoint point = {oldest(builds)->commit, g_ptr_array_ref(builds), ordered->skipped};

        while (lone->len > 0 && oldest(lone)->start_ms < oldest(builds)->start_ms)
            add_lone_build(points, g_ptr_array_remove_index(lone, lone->len - 1));
        g_array_append_val(points, point);
    }
    while (lone->len > 0)
        add_lone_build(points, g_ptr_array_remove_index(lone, lone->len - 1));
}

/* BtPoint for those of `builds` that are in `group`, or for all if that is NULL. */
static GArray *arrange(const GPtrArray *builds, const char *group, const GPtrArray *revisions)
{
    g_autoptr(GHashTable) by_commit =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) lone = g_ptr_array_new();
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    GArray *points = g_array_new(false, false, sizeof(BtPoint));

    for (guint i = 0; i < builds->len; i++) {
        BtBuild *build = builds->pdata[i];
        if (group && !bt_equal(build->group, group))
            continue;
        if (build->commit && !g_hash_table_contains(by_commit, build->commit))
            g_hash_table_insert(by_commit, build->commit, g_ptr_array_new());
        g_ptr_array_add(build->commit ? g_hash_table_lookup(by_commit, build->commit) : lone,
                        build);
    }
    for (guint i = 0; i < revisions->len; i++) {
        if (g_hash_table_contains(by_commit, ((const BtRevision *)revisions->pdata[i])->sha))
            g_ptr_array_add(built, revisions->pdata[i]);
    }
    g_autoptr(GArray) order = bt_order_commits(revisions, built);
    g_array_set_clear_func(points, clear_point);
    add_points(points, order, by_commit, lone);
    return points;
}

/* Of the RECENT_BUILDS groups that end at `last`. */
static guint count_recent(const GPtrArray *groups, guint last, const char *group)
{
    guint count = 0;

    for (guint i = last + 1 - MIN(last + 1, RECENT_BUILDS); i <= last; i++)
        count += bt_equal(groups->pdata[i], group);
    return count;
}

/* The first group stays the main one until another has over twice as many of the recent builds, so
 * that two which alternate do not swap. Experimental builds are not counted. */
static const char *main_group(const GPtrArray *builds)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    const char *leader = builds->len > 0 ? oldest(builds)->group : NULL;

    for (guint i = builds->len; i-- > 0;) {
        char *group = ((BtBuild *)builds->pdata[i])->group;
        if (g_ascii_strcasecmp(group, "Experimental") == 0)
            continue;
        guint last = groups->len;
        g_ptr_array_add(groups, group);
        if (count_recent(groups, last, group) > 2 * count_recent(groups, last, leader))
            leader = group;
    }
    return leader;
}

/* Ids cannot tell builds apart here, since `build` may be of another store. */
static bool has_other_in_group(const GPtrArray *builds, const BtBuild *build)
{
    for (guint i = 0; i < builds->len; i++) {
        const BtBuild *other = builds->pdata[i];
        if (bt_equal(other->group, build->group) &&
            (other->start_ms != build->start_ms || !bt_equal(other->stamp, build->stamp)))
            return true;
    }
    return false;
}

static char **list_groups(const GPtrArray *builds, const char *first)
{
    GPtrArray *groups = g_ptr_array_new();

    if (builds->len > 0)
        g_ptr_array_add(groups, g_strdup(first));
    for (guint i = 0; i < builds->len; i++) {
        const char *group = ((const BtBuild *)builds->pdata[i])->group;
        if (!g_ptr_array_find_with_equal_func(groups, group, g_str_equal, NULL))
            g_ptr_array_add(groups, g_strdup(group));
    }
    g_ptr_array_add(groups, NULL);
    return (char **)g_ptr_array_free(groups, false);
}

/* `group` and `build` may both be NULL. */
static BtBranchHistory *load(BtStore *store, const BtJob *job, const char *branch,
                             const char *group, const BtBuild *build, GError **error)
{
    /* With one group, `build` has nothing to choose from. */
    if (lent.branch_history && lent.store == store && lent.job->id == job->id && !group &&
        g_strv_length(lent.branch_history->groups) == 1 &&
        (!branch || bt_equal(branch, lent.branch_history->branch)))
        return lent.branch_history;

    g_autofree char *default_branch = bt_store_default_branch(store, job->project_id, error);
    if (!default_branch)
        return NULL;
    /* Builds first: a build's commit is stored with it, so none will lack its revision. */
    g_autoptr(GPtrArray) builds =
        bt_store_find_builds(store, &(BtBuildFilter){.job_id = job->id, .group = group}, error);
    g_autoptr(GPtrArray) revisions =
        builds ? bt_store_find_revisions(store, job->project_id, error) : NULL;
    g_autoptr(GPtrArray) chosen = revisions ? bt_builds_of_branch(store, job, builds, branch,
                                                                  default_branch, revisions, error)
                                            : NULL;
    if (!chosen)
        return NULL;
    if (!group)
        group = build && has_other_in_group(chosen, build) ? build->group : main_group(chosen);

    BtBranchHistory *branch_history = g_new(BtBranchHistory, 1);
    branch_history->branch = g_strdup(bt_or(branch, default_branch));
    branch_history->is_default = bt_equal(branch_history->branch, default_branch);
    branch_history->group = g_strdup(group);
    branch_history->groups = list_groups(chosen, group);
    branch_history->points = arrange(chosen, group, revisions);
    branch_history->builds = g_steal_pointer(&builds);
    return branch_history;
}

BtBranchHistory *bt_branch_history_load(BtStore *store, const BtJob *job, const char *branch,
                                        const char *group, GError **error)
{
    return load(store, job, branch, group, NULL, error);
}

BtBranchHistory *bt_branch_history_load_for(BtStore *store, const BtJob *job, const BtBuild *build,
                                            GError **error)
{
    return load(store, job, NULL, NULL, build, error);
}

BtBranchHistory *bt_branch_history_load_on(BtStore *store, const BtJob *job, const char *branch,
                                           const BtBuild *build, GError **error)
{
    return load(store, job, branch, NULL, build, error);
}

void bt_branch_history_lend(BtStore *store, const BtJob *job, BtBranchHistory *branch_history)
{
    lent.store = store;
    lent.job = job;
    lent.branch_history = branch_history;
}

void bt_branch_history_free(BtBranchHistory *branch_history)
{
    if (branch_history == lent.branch_history)
        return;
    g_array_unref(branch_history->points);
    g_ptr_array_unref(branch_history->builds);
    g_free(branch_history->branch);
    g_free(branch_history->group);
    g_strfreev(branch_history->groups);
    g_free(branch_history);
}

void bt_branch_history_drop_oldest(BtBranchHistory *branch_history, guint count)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    GPtrArray *builds = g_ptr_array_new_with_free_func((GDestroyNotify)bt_build_free);

    g_array_remove_range(branch_history->points, 0, count);
    for (guint i = 0; i < branch_history->points->len; i++) {
        const GPtrArray *of_point = g_array_index(branch_history->points, BtPoint, i).builds;
        for (guint j = 0; j < of_point->len; j++)
            g_hash_table_add(kept, of_point->pdata[j]);
    }
    for (guint i = 0; i < branch_history->builds->len; i++) {
        if (g_hash_table_contains(kept, branch_history->builds->pdata[i]))
            g_ptr_array_add(builds, branch_history->builds->pdata[i]);
        else
            bt_build_free(branch_history->builds->pdata[i]);
    }
    g_ptr_array_set_free_func(branch_history->builds, NULL);
    g_ptr_array_unref(branch_history->builds);
    branch_history->builds = builds;
}

int bt_branch_history_latest(BtStore *store, const GPtrArray *builds, GError **error)
{
    const BtBuild *first = builds->pdata[0];

    if (builds->len == 1 || !first->commit)
        return 0;
    g_autoptr(BtJob) job = bt_store_job_of(store, first, error);
    g_autofree char *default_branch =
        job ? bt_store_default_branch(store, job->project_id, error) : NULL;
    g_autoptr(GPtrArray) revisions =
        default_branch ? bt_store_find_revisions(store, job->project_id, error) : NULL;
    if (!revisions)
        return -1;

    const char *branch = bt_is_on_branch(first, NULL, default_branch) ? NULL : first->branch;
    g_autoptr(GPtrArray) chosen =
        bt_builds_of_branch(store, job, builds, branch, default_branch, revisions, error);
    if (!chosen)
        return -1;
    g_autoptr(GArray) points = arrange(chosen, NULL, revisions);
    guint index = 0;
    if (points->len > 0)
        g_ptr_array_find((GPtrArray *)builds,
                         g_array_index(points, BtPoint, points->len - 1).builds->pdata[0], &index);
    return (int)index;
}

const BtBuild *bt_point_counted_build(const BtPoint *point)
{
    for (guint i = 0; i < point->builds->len; i++) {
        const BtBuild *build = point->builds->pdata[i];
        if (!build->failed && !(build->lost_records && build->sections == 0))
            return build;
    }
    return NULL;
}

guint bt_branch_history_commits_needed(const BtBranchHistory *branch_history)
{
    guint needed = BT_MIN_POINTS;

    for (guint i = 0; i < branch_history->points->len && needed > 0; i++) {
        const BtBuild *it =
            bt_point_counted_build(&g_array_index(branch_history->points, BtPoint, i));

        needed -= it && (!isnan(it->seconds) || it->sections > 0 || it->targets > 0 ||
                         it->commands > 0 || it->tests > 0);
    }
    return needed;
}

GArray *bt_branch_history_values(const BtBranchHistory *branch_history, const GArray *samples)
{
    GArray *values = g_array_new(false, false, sizeof(BtPointValue));
    g_autoptr(GHashTable) by_build = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < samples->len; i++) {
        BtSample *sample = &g_array_index(samples, BtSample, i);
        g_hash_table_insert(by_build, &sample->build_id, sample);
    }
    for (guint i = 0; i < branch_history->points->len; i++) {
        const GPtrArray *builds = g_array_index(branch_history->points, BtPoint, i).builds;
        const BtSample *sample = NULL;

        for (guint newest = 0; !sample && newest < builds->len; newest++) {
            const BtBuild *it = builds->pdata[newest];
            sample = g_hash_table_lookup(by_build, &it->id);
            if (sample)
                g_array_append_vals(values, &(BtPointValue){it, sample->value}, 1);
        }
    }
    return values;
}
