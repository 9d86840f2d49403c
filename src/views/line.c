#include "views/line.h"

#include "analysis/order.h"
#include "base/text.h"

static void clear_point(void *point)
{
    g_ptr_array_unref(((BtPoint *)point)->builds);
}

static void add_lone_build(BtLine *line, BtBuild *build)
{
    BtPoint point = {.builds = g_ptr_array_new()};

    g_ptr_array_add(point.builds, build);
    g_array_append_val(line->points, point);
}

static BtBuild *oldest(const GPtrArray *builds)
{
    return builds->pdata[builds->len - 1];
}

/* `lone` has the builds with no commit, newest first; they go between the commits by start time. */
static void add_points(BtLine *line, const GArray *order, GHashTable *by_commit, GPtrArray *lone)
{
    for (guint i = 0; i < order->len; i++) {
        const BtOrdered *ordered = &g_array_index(order, BtOrdered, i);
        GPtrArray *builds = g_hash_table_lookup(by_commit, ordered->revision->sha);
        BtPoint point = {oldest(builds)->commit, g_ptr_array_ref(builds), ordered->skipped};

        while (lone->len > 0 && oldest(lone)->start_ms < oldest(builds)->start_ms)
            add_lone_build(line, g_ptr_array_remove_index(lone, lone->len - 1));
        g_array_append_val(line->points, point);
    }
    while (lone->len > 0)
        add_lone_build(line, g_ptr_array_remove_index(lone, lone->len - 1));
}

static void arrange(BtLine *line, bool is_default, const GPtrArray *revisions)
{
    g_autoptr(GHashTable) by_commit =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) lone = g_ptr_array_new();
    g_autoptr(GPtrArray) built = g_ptr_array_new();

    for (guint i = 0; i < line->builds->len; i++) {
        BtBuild *build = line->builds->pdata[i];
        if (!bt_equal(build->branch, line->branch) &&
            !(is_default && (!build->branch || build->was_default)))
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
    add_points(line, order, by_commit, lone);
}

BtLine *bt_line_load(BtStore *store, const BtJob *job, const char *branch, const char *group,
                     GError **error)
{
    g_autofree char *default_branch = bt_store_default_branch(store, job->project_id, error);
    if (!default_branch)
        return NULL;
    /* Builds first: a build's commit is stored with it, so none will lack its revision. */
    g_autoptr(GPtrArray) builds =
        bt_store_find_builds(store, &(BtBuildFilter){.job_id = job->id, .group = group}, error);
    g_autoptr(GPtrArray) revisions =
        builds ? bt_store_find_revisions(store, job->project_id, error) : NULL;
    if (!revisions)
        return NULL;

    BtLine *line = g_new(BtLine, 1);
    line->branch = g_strdup(bt_or(branch, default_branch));
    line->builds = g_steal_pointer(&builds);
    line->points = g_array_new(false, false, sizeof(BtPoint));
    g_array_set_clear_func(line->points, clear_point);
    arrange(line, bt_equal(line->branch, default_branch), revisions);
    return line;
}

void bt_line_free(BtLine *line)
{
    g_array_unref(line->points);
    g_ptr_array_unref(line->builds);
    g_free(line->branch);
    g_free(line);
}

const BtBuild *bt_point_counted_build(const BtPoint *point)
{
    for (guint i = 0; i < point->builds->len; i++) {
        const BtBuild *build = point->builds->pdata[i];
        if (!build->failed)
            return build;
    }
    return NULL;
}

GArray *bt_line_values(const BtLine *line, const GArray *samples)
{
    GArray *values = g_array_new(false, false, sizeof(BtLineValue));
    g_autoptr(GHashTable) by_build = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < samples->len; i++) {
        BtSample *sample = &g_array_index(samples, BtSample, i);
        g_hash_table_insert(by_build, &sample->build_id, sample);
    }
    for (guint i = 0; i < line->points->len; i++) {
        const GPtrArray *builds = g_array_index(line->points, BtPoint, i).builds;
        const BtSample *sample = NULL;

        for (guint newest = 0; !sample && newest < builds->len; newest++) {
            const BtBuild *it = builds->pdata[newest];
            sample = g_hash_table_lookup(by_build, &it->id);
            if (sample)
                g_array_append_vals(values, &(BtLineValue){it, sample->value}, 1);
        }
    }
    return values;
}
