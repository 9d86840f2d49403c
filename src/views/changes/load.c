#include "views/changes/load.h"

#include "analysis/changes.h"

enum { MOST_VALUES = 2500000, FEWEST_COLUMNS = 20, AROUND = 6 };

guint bt_max_detailed_columns(const BtBuild *build)
{
    return (guint)MAX(MOST_VALUES / (1 + build->commands + build->targets + build->tests),
                      FEWEST_COLUMNS);
}

static BtColumnSource *source_at(const GArray *sources, guint column)
{
    return &g_array_index(sources, BtColumnSource, column);
}

BtJobHistory *bt_load_columns(const GArray *sources, guint first_ancestor, const char *metric,
                              BtCommits *commits, GError **error)
{
    g_autoptr(BtJobHistory) history = bt_store_load_history(sources, metric, error);

    if (!history)
        return NULL;
    history->first_ancestor = first_ancestor;
    for (guint i = first_ancestor + 1; i < sources->len; i++) {
        if (!source_at(sources, i)->totals_only &&
            !bt_commits_fill_column(commits, history, i,
                                    source_at(sources, i - 1)->builds[0]->commit,
                                    source_at(sources, i)->builds[0]->commit, error))
            return NULL;
    }
    return g_steal_pointer(&history);
}

/* Of the `old` columns, which cost too much to load whole, as many again may be loaded. */
static bool choose_old_columns(GArray *sources, guint old, const char *metric, GError **error)
{
    guint left = sources->len - old;

    for (guint i = 0; i < sources->len; i++)
        source_at(sources, i)->totals_only = true;
    g_autoptr(BtJobHistory) totals = bt_store_load_history(sources, metric, error);
    if (!totals)
        return false;
    g_autoptr(GArray) changed = bt_find_changed_columns(totals);
    g_autofree bool *wanted = g_new0(bool, sources->len + AROUND);

    for (guint i = 0; i < changed->len; i++) {
        guint column = g_array_index(changed, guint, i);
        for (guint k = column - MIN(column, AROUND); k < column + AROUND; k++)
            wanted[k] = true;
    }
    for (guint i = sources->len; i-- > 0;) {
        bool whole = i >= old || (wanted[i] && left > 0);
        left -= whole && i < old;
        source_at(sources, i)->totals_only = !whole;
    }
    return true;
}

BtJobHistory *bt_load_branch_columns(BtStore *store, const BtBranchHistory *branch_history,
                                     const char *metric, BtCommits *commits, GError **error)
{
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(BtColumnSource));
    guint affordable = branch_history->points->len;

    for (guint i = 0; i < branch_history->points->len; i++) {
        BtColumnSource source =
            bt_source_of_point(store, &g_array_index(branch_history->points, BtPoint, i));
        affordable = MIN(affordable, bt_max_detailed_columns(source.builds[0]));
        g_array_append_val(sources, source);
    }
    if (affordable < sources->len &&
        !choose_old_columns(sources, sources->len - affordable, metric, error))
        return NULL;
    return bt_load_columns(sources, 0, metric, commits, error);
}
