#include "views/check/check.h"

#include "views/baseline.h"

enum { MOST_BEFORE = 50, MOST_AFTER = 10 };

static void clear_excess(void *data)
{
    BtExcess *excess = data;

    g_free(excess->key);
    g_free(excess->file);
    g_free(excess->flags);
}

static GArray *new_excesses(void)
{
    GArray *excesses = g_array_new(false, false, sizeof(BtExcess));

    g_array_set_clear_func(excesses, clear_excess);
    return excesses;
}

void bt_check_free(BtCheck *check)
{
    bt_build_free(check->build);
    g_free(check->branch);
    g_free(check->base_commit);
    g_array_unref(check->regressions);
    g_array_unref(check->breaches);
    g_free(check);
}

/* Other runs of the build's own commit are no evidence of what came before it. */
static bool is_evidence(const BtPoint *point, const BtBuild *build)
{
    for (guint i = 0; i < point->builds->len; i++) {
        if (((const BtBuild *)point->builds->pdata[i])->id == build->id)
            return false;
    }
    return bt_point_counted_build(point) != NULL;
}

static bool compare(BtStore *store, BtCheck *check, const BtLine *line, guint length,
                    GError **error)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    g_autoptr(GPtrArray) own = g_ptr_array_new();

    for (guint i = length; i-- > 0 && columns->len < MOST_BEFORE;) {
        const BtPoint *point = &g_array_index(line->points, BtPoint, i);
        if (!is_evidence(point, check->build))
            continue;
        if (columns->len == 0)
            check->base_commit = g_strdup(point->commit);
        g_ptr_array_insert(columns, 0, point->builds);
    }
    guint base = columns->len;
    for (guint i = length; base && i < line->points->len && columns->len < base + MOST_AFTER; i++) {
        const BtPoint *point = &g_array_index(line->points, BtPoint, i);
        if (is_evidence(point, check->build))
            g_ptr_array_add(columns, point->builds);
    }
    check->builds = columns->len;
    if (check->build->failed || check->builds < BT_CHECK_FEWEST_BUILDS)
        return true;

    g_ptr_array_add(own, check->build);
    g_ptr_array_add(columns, own);
    g_autoptr(BtJobHistory) history =
        bt_job_history_load(store, columns, check->metric, true, error);
    if (!history)
        return false;
    bt_check_judge(check, history, base);
    check->compared = check->series > 0;
    return true;
}

static bool hold_against_line(BtStore *store, BtCheck *check, const char *fork_commit,
                              GError **error)
{
    g_autoptr(BtJob) job = bt_store_job_of(store, check->build, error);
    g_autoptr(BtLine) line = job ? bt_line_load(store, job, NULL, NULL, error) : NULL;

    if (!line)
        return false;
    check->branch = g_strdup(line->branch);

    int length = bt_baseline_length(store, job, line, check->build, &check->at_fork, error);
    if (length >= 0 && !check->at_fork && fork_commit)
        length = bt_baseline_length(store, job, line, &(BtBuild){.commit = (char *)fork_commit},
                                    &check->at_fork, error);
    return length >= 0 && compare(store, check, line, (guint)length, error);
}

BtCheck *bt_check_build(G_GNUC_UNUSED BtStore *history, BtStore *own, BtBuild *build,
                        const char *metric, const char *fork_commit, GError **error)
{
    BtCheck *check = g_new(BtCheck, 1);

    *check = (BtCheck){.build = build,
                       .metric = metric,
                       .level = NAN,
                       .value = NAN,
                       .runner = 1,
                       .regressions = new_excesses(),
                       .breaches = new_excesses()};
    if (hold_against_line(own, check, fork_commit, error))
        return check;
    bt_check_free(check);
    return NULL;
}
