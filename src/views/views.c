#include "views/views.h"

#include "base/text.h"
#include "views/files.h"
#include "views/shard.h"

extern const BtView bt_view_jobs, bt_view_stack, bt_view_builds, bt_view_sections, bt_view_targets,
    bt_view_commands, bt_view_tests, bt_view_headers, bt_view_diagnostics, bt_view_inputs,
    bt_view_metrics, bt_view_trend, bt_view_changes, bt_view_compare, bt_view_summary;
extern const BtView bt_view_includes, bt_view_advise, bt_view_simulate;
extern const BtView bt_view_results;
extern const BtView bt_view_pipelines, bt_view_minutes;

const BtView *const bt_views[] = {
    &bt_view_jobs,      &bt_view_builds,      &bt_view_sections, &bt_view_targets,
    &bt_view_commands,  &bt_view_tests,       &bt_view_headers,  &bt_view_includes,
    &bt_view_inputs,    &bt_view_diagnostics, &bt_view_files,    &bt_view_metrics,
    &bt_view_trend,     &bt_view_stack,       &bt_view_changes,  &bt_view_compare,
    &bt_view_summary,   &bt_view_simulate,    &bt_view_advise,   &bt_view_shard,
    &bt_view_pipelines, &bt_view_minutes,     &bt_view_results,  NULL,
};

const BtView *bt_view_find(const char *name)
{
    const BtView *const *view = bt_views;

    while (*view && !bt_equal((*view)->name, name))
        view++;
    return *view;
}
