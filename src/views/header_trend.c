#include "views/header_trend.h"

#include "base/deadline.h"
#include "base/text.h"
#include "store/steps.h"
#include "views/build_work.h"
#include "views/header_costs.h"

enum { MOST_BUILDS = 100, FEWEST_BUILDS = 2 };

static bool note_trace(void *has_traces, G_GNUC_UNUSED const BtHeader *header)
{
    *(bool *)has_traces = true;
    return false;
}

static double value_of(const BtFileCost *cost, const char *metric)
{
    if (bt_equal(metric, "count"))
        return cost->count > 0 ? (double)cost->count : NAN;
    if (bt_equal(metric, "self_seconds"))
        return bt_estimate_cell(cost->self_seconds).real;
    return bt_equal(metric, "seconds") ? bt_estimate_cell(cost->seconds).real : NAN;
}

static bool add_sample(BtStore *store, const BtBuild *build, BtHeaderSeries *series, GError **error)
{
    g_auto(BtBuildWork) loaded = {0};
    bool has_traces = false;

    if (!bt_store_each_header(store, build, note_trace, &has_traces, error) ||
        (!has_traces && !bt_build_work_load(&loaded, store, build, error)))
        return false;
    if (!loaded.work.evidence)
        return true;
    g_autoptr(BtIncludeGraph) graph = bt_include_graph_new(loaded.work.evidence);
    guint file = bt_find_file(graph, series->key);
    if (!file)
        return true;
    g_autoptr(BtHeaderCosts) costs = bt_load_header_costs(store, build, &loaded.work, error);
    if (!costs)
        return false;
    bt_header_costs_add_up(costs, false);
    series->is_read |= costs->of_files[file].count > 0;
    BtSample sample = {build->id, value_of(&costs->of_files[file], series->metric)};
    if (!isnan(sample.value))
        g_array_append_val(series->samples, sample);
    return bt_deadline_check(error);
}

bool bt_estimate_header_series(BtStore *store, const BtBranchHistory *branch_history,
                               BtHeaderSeries *series, GError **error)
{
    int64_t builds = 0, commands = 0;

    for (guint i = branch_history->points->len; i-- > 0;) {
        const BtBuild *build =
            bt_point_counted_build(&g_array_index(branch_history->points, BtPoint, i));

        if (!build || build->pruned || build->commands == 0)
            continue;
        commands += build->commands;
        if (++builds > MOST_BUILDS ||
            (builds > FEWEST_BUILDS && commands > series->most_commands)) {
            series->is_cut = true;
            break;
        }
        if (!add_sample(store, build, series, error))
            return false;
    }
    return true;
}
