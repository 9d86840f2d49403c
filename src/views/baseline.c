#include "views/baseline.h"

#include "base/text.h"
#include "views/changes/load.h"

/* Enough to show the noise, and to find most files' last real compile behind a cache. */
enum { MOST_BEFORE = 100, MOST_LATER = 10, MOST_OF_OWN_BRANCH = 15 };

/* A build of another store has no id here. It belongs where an import would put it: with the builds
 * of its commit and branch. */
static bool stands_for(const BtBuild *stored, const BtBuild *build)
{
    if (build->id != BT_UNKNOWN)
        return stored->id == build->id;
    return bt_equal(stored->commit, build->commit) &&
           (bt_equal(stored->stamp, build->stamp) ||
            (build->commit && build->branch && bt_equal(stored->branch, build->branch)));
}

static bool has_build(const BtPoint *point, const BtBuild *build)
{
    for (guint i = 0; i < point->builds->len; i++) {
        if (stands_for(point->builds->pdata[i], build))
            return true;
    }
    return false;
}

guint bt_baseline_length(const BtCommits *commits, const BtBranchHistory *branch_history,
                         const BtBuild *build, bool *at_fork)
{
    g_autoptr(GHashTable) lengths = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *parents = bt_commits_parents(commits);

    *at_fork = true;
    for (guint i = 0; i < branch_history->points->len; i++) {
        const BtPoint *point = &g_array_index(branch_history->points, BtPoint, i);
        if (has_build(point, build))
            return i;
        if (point->commit)
            g_hash_table_insert(lengths, (char *)point->commit, GUINT_TO_POINTER(i + 1));
    }
    /* Bounded, since stated parents may form a cycle. */
    const char *commit = build->commit;
    for (guint left = g_hash_table_size(parents) + 1; commit && left > 0; left--) {
        if (g_hash_table_contains(lengths, commit))
            return GPOINTER_TO_UINT(g_hash_table_lookup(lengths, commit));
        commit = g_hash_table_lookup(parents, commit);
    }
    *at_fork = false;
    return branch_history->points->len;
}

static void prepend_point(GArray *sources, BtStore *store, const BtBranchHistory *branch_history,
                          guint index, const BtBuild *build)
{
    const BtPoint *point = &g_array_index(branch_history->points, BtPoint, index);
    BtColumnSource source = bt_source_of_point(store, point);

    if (!has_build(point, build) && bt_point_counted_build(point))
        g_array_prepend_val(sources, source);
}

static bool has_commands(const BtBranchHistory *branch_history, guint index)
{
    const BtBuild *build =
        bt_point_counted_build(&g_array_index(branch_history->points, BtPoint, index));

    return build && !build->pruned && build->commands > 0;
}

GArray *bt_baseline_columns(BtStore *store, const BtBranchHistory *branch_history, guint length,
                            const BtBuild *build, guint *later)
{
    GArray *sources = g_array_new(false, false, sizeof(BtColumnSource));
    guint most = MIN(MOST_BEFORE, bt_max_detailed_columns(build));

    for (guint i = length; i-- > 0 && sources->len < most;)
        prepend_point(sources, store, branch_history, i, build);
    guint before = sources->len;
    /* Where the fork point was pruned, the next build that was not shows what the branch history
     * had. */
    bool lacks_commands =
        before && g_array_index(sources, BtColumnSource, before - 1).builds[0]->pruned;
    for (guint i = length; before && i < branch_history->points->len; i++) {
        if (sources->len < before + MOST_LATER ||
            (lacks_commands && has_commands(branch_history, i)))
            prepend_point(sources, store, branch_history, i, build);
        lacks_commands &= !has_commands(branch_history, i);
    }
    *later = sources->len - before;
    return sources;
}

guint bt_prepend_own_branch(GArray *sources, BtStore *store, const BtBranchHistory *branch_history,
                            const BtBuild *build)
{
    guint count = 0;

    if (!build->branch || bt_equal(build->branch, branch_history->branch))
        return 0;
    for (guint i = 0; i < branch_history->builds->len && count < MOST_OF_OWN_BRANCH; i++) {
        BtBuild *const *other = (BtBuild *const *)&branch_history->builds->pdata[i];
        if ((*other)->id != build->id && (*other)->commands > 0 &&
            bt_equal((*other)->branch, build->branch)) {
            g_array_prepend_vals(sources, &(BtColumnSource){store, other, 1, .other_branch = true},
                                 1);
            count++;
        }
    }
    return count;
}
