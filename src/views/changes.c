#include "analysis/detect/detect.h"
#include "base/each.h"
#include "base/log.h"
#include "base/text.h"
#include "store/spellings.h"
#include "views/cells.h"
#include "views/changes/findings.h"
#include "views/choice.h"
#include "views/known.h"
#include "views/metric.h"
#include "views/table.h"

#include <string.h>

static const BtParamSpec params[] = {
    {"step", "STEP", "One row per changed step of this kind, instead of one per cause",
     bt_step_kind_names, true},
    BT_METRIC_PARAM,
    {"key", "KEY", "The rows of the step with this key"},
    {"regressions", NULL, "Only what got worse and has not been fixed or accepted"},
    {NULL},
};

static const BtColumn columns[] = {
    {"project", BT_COLUMN_TEXT},
    {"site", BT_COLUMN_TEXT, BT_BRIEF},
    {"name", BT_COLUMN_TEXT, BT_BRIEF},
    {"step", BT_COLUMN_TEXT},
    {"key", BT_COLUMN_TEXT, BT_MATCHED},
    {"metric", BT_COLUMN_TEXT},
    {"commit", BT_COLUMN_COMMIT},
    {"previous_commit", BT_COLUMN_COMMIT},
    {"before", BT_COLUMN_AMOUNT},
    {"after", BT_COLUMN_AMOUNT},
    {"delta", BT_COLUMN_AMOUNT},
    {"ratio", BT_COLUMN_NUMBER, BT_BRIEF},
    {"cause", BT_COLUMN_TEXT, BT_BRIEF},
    {"explanation", BT_COLUMN_TEXT, BT_BRIEF},
    {"file", BT_COLUMN_TEXT},
    {"target", BT_COLUMN_TEXT},
    {"flags", BT_COLUMN_TEXT},
    {"current", BT_COLUMN_BOOLEAN},
    {"gradual", BT_COLUMN_BOOLEAN},
    {"suspects", BT_COLUMN_JSON},
    {"subject", BT_COLUMN_TEXT},
    {"url", BT_COLUMN_TEXT},
    {"build", BT_COLUMN_NUMBER},
    {"previous_build", BT_COLUMN_NUMBER},
    {"start", BT_COLUMN_TIME},
    {"parts", BT_COLUMN_JSON},
    {"basis", BT_COLUMN_TEXT, BT_BRIEF},
    {"summed", BT_COLUMN_BOOLEAN},
    {"group", BT_COLUMN_TEXT},
    {"id", BT_COLUMN_TEXT},
    {"accepted", BT_COLUMN_TEXT, BT_BRIEF},
    {"branch", BT_COLUMN_TEXT},
    {"log_url", BT_COLUMN_TEXT},
    {NULL},
};

typedef struct {
    const BtJob *job;
    const BtFindingRow *finding;
    const char *group, *branch;
} Row;

static bool add_row(const BtViewCall *call, const Row *row, const char *metric)
{
    const BtFindingRow *it = row->finding;
    g_autoptr(GString) suspects = g_string_new(NULL);

    bt_table_set_step(call->table, it->kind);
    return bt_table_add(
        call->table,
        BT_VALUES(bt_text(row->job->project), bt_text(row->job->site), bt_text(row->job->name),
                  bt_text(bt_step_kind_names[it->kind]), bt_text(it->key), bt_text(metric),
                  bt_text(it->commit), bt_text(it->previous_commit),
                  bt_real(bt_round_for_display(it->before)),
                  bt_real(bt_round_for_display(it->after)),
                  bt_real(bt_round_for_display(bt_delta(it->before, it->after))),
                  bt_real(round(it->after / it->before * 1000) / 1000),
                  bt_text(bt_cause_names[it->cause]), bt_text(it->explanation), bt_text(it->file),
                  bt_text(it->target), bt_text(it->flags), bt_int(it->current), bt_int(it->gradual),
                  bt_labels_cell(suspects, (const char *const *)it->suspects), bt_text(it->subject),
                  bt_text(it->url), bt_int(it->build_id), bt_int(it->previous_build_id),
                  bt_int(it->start_ms), bt_text(it->parts), bt_text(it->basis), bt_int(it->summed),
                  bt_text(row->group), bt_text(it->id), bt_text(it->accepted), bt_text(row->branch),
                  bt_text(it->log_url)));
}

static bool is_at_commit(const BtFindingRow *it, const char *start)
{
    bool narrowed = g_strv_length(it->suspects) == 1;

    return g_ascii_strncasecmp(bt_or(it->commit, ""), start, strlen(start)) == 0 ||
           (narrowed && g_ascii_strncasecmp(it->suspects[0], start, strlen(start)) == 0);
}

static bool is_wanted(const BtViewCall *call, const BtFindingQuery *query, BtWanted keys,
                      const BtFindingRow *it)
{
    const char *commit = bt_params_get(call->params, "commit");

    /* A finding that is about a single step is that step's row as well. */
    return (query->of_steps ? it->of_step || it->kind == BT_STEP_BUILD : !it->of_step) &&
           bt_is_wanted(bt_params_get_all(call->params, "step"), bt_step_kind_names[it->kind]) &&
           bt_is_wanted(keys, it->key) &&
           (bt_is_regression(it) || !bt_params_is_set(call->params, "regressions")) &&
           (!commit || is_at_commit(it, commit));
}

typedef struct {
    GPtrArray *held; /* the arrays of BtFindingRow that `rows` borrow from */
    GStringChunk *groups;
    GArray *rows;
} Gathered;

static void add_wanted(const BtViewCall *call, const BtJob *job, const BtFindingQuery *query,
                       const GPtrArray *keys, const GPtrArray *findings, GArray *rows)
{
    BT_EACH_POINTER (const BtFindingRow, it, findings) {
        if (is_wanted(call, query, (BtWanted)keys->pdata, it))
            g_array_append_vals(rows, &(Row){job, it, query->group, query->branch}, 1);
    }
}

/* Each of the job's groups is a series of its own. */
static bool search_job(const BtViewCall *call, const BtJob *job, BtFindingQuery query,
                       const Gathered *gathered, GError **error)
{
    const char *key = bt_params_get(call->params, "key");
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);

    if (key && !bt_store_find_spellings(call->store, job->id, key, keys, error))
        return false;
    g_ptr_array_add(keys, NULL);

    bool is_known = false;
    for (guint i = 0; call->known && i < call->known->len; i++) {
        const BtLoadedBranch *it = call->known->pdata[i];
        if (it->job_id != job->id)
            continue;
        is_known = true;
        query.group = it->branch_history->group;
        query.branch = bt_branch_history_other_branch(it->branch_history);
        add_wanted(call, job, &query, keys, it->findings, gathered->rows);
    }
    if (is_known)
        return true;

    g_autoptr(BtBranchHistory) first =
        bt_branch_history_load(call->store, job, query.branch, query.group, error);
    if (!first)
        return false;
    if (first->is_default)
        query.branch = NULL;
    for (char **group = first->groups; *group; group++) {
        query.branch_history = group == first->groups ? first : NULL;
        query.group = g_string_chunk_insert_const(gathered->groups, *group);
        GPtrArray *findings = bt_find_changes(call->store, job, &query, error);
        if (!findings)
            return false;
        g_ptr_array_add(gathered->held, findings);
        add_wanted(call, job, &query, keys, findings, gathered->rows);
    }
    return true;
}

static int largest_first(const void *a, const void *b)
{
    const BtFindingRow *left = ((const Row *)a)->finding, *right = ((const Row *)b)->finding;

    return BT_COMPARE(fabs(bt_delta(right->before, right->after)),
                      fabs(bt_delta(left->before, left->after)));
}

/* No rows must not be taken for no changes where none could have been found. */
static bool explain_no_rows(const BtViewCall *call, const BtBuildFilter *filter,
                            const GPtrArray *jobs, GError **error)
{
    guint most = 0, searched = 0, lacking = 0;
    const BtJob *example = NULL;
    bool failed = false;

    BT_EACH_POINTER (const BtJob, job, jobs) {
        g_autoptr(BtBranchHistory) branch_history =
            bt_branch_history_load(call->store, job, filter->branch, filter->group, error);

        if (!branch_history)
            return false;
        guint needed = bt_branch_history_commits_needed(branch_history);
        most = MAX(most, BT_MIN_POINTS - needed);
        BT_EACH (BtPoint, point, branch_history->points)
            failed |= !bt_point_counted_build(point);
        if (branch_history->points->len == 0 || job->retired)
            continue;
        searched++;
        if (needed > 0 && lacking++ == 0)
            example = job;
    }
    if (jobs->len > 0 && most < BT_MIN_POINTS)
        bt_table_set_hint(
            call->table,
            "too little history: a change that only times show takes %d commits of one "
            "job and branch, and there are only %u%s; 'compare' needs only two",
            BT_MIN_POINTS, most, failed ? ", since failed builds do not count" : "");
    if (bt_params_is_set(call->params, "key"))
        bt_table_set_hint(call->table, "no change has that whole key; 'match' takes a part of one");
    if (example)
        bt_table_set_hint(call->table,
                          "too little history in %u of %u jobs, such as '%s' on '%s': a change "
                          "that only times show takes %d commits",
                          lacking, searched, example->name, example->site, BT_MIN_POINTS);
    return true;
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_autoptr(GStringChunk) groups = g_string_chunk_new(64);
    BtBuildFilter filter;
    g_autoptr(GPtrArray) jobs = bt_choice_filter(call->params, &filter, error)
                                    ? bt_choose_jobs(call->store, filter, error)
                                    : NULL;

    if (!jobs)
        return false;
    BtFindingQuery query = {filter.branch, filter.group,
                            bt_or(bt_params_get(call->params, "metric"), "seconds"),
                            .of_steps = bt_params_is_set(call->params, "step") ||
                                        bt_params_is_set(call->params, "key") ||
                                        bt_params_is_set(call->params, "match")};
    for (guint i = 0; i < jobs->len; i++) {
        bt_progress("Searching job %u of %u", i + 1, jobs->len);
        if (!search_job(call, jobs->pdata[i], query, &(Gathered){held, groups, rows}, error))
            return false;
    }
    bt_progress_clear();
    g_array_sort(rows, largest_first);
    for (guint i = 0; i < rows->len && add_row(call, &g_array_index(rows, Row, i), query.metric);)
        i++;
    return rows->len > 0 ||
           (bt_verify_metric(&(BtMetricSearch){call, jobs, bt_params_get_all(call->params, "step")},
                             bt_params_get(call->params, "metric"), error) &&
            explain_no_rows(call, &filter, jobs, error));
}

const BtView bt_view_changes = {
    .name = "changes",
    .summary = "Find the commits at which anything got slower or faster, and say why",
    .examples = "buildtrend changes --regressions --limit 10\n"
                "buildtrend changes --name gcc_13 --step command --metric peak_rss",
    .params = params,
    .columns = columns,
    .run = run,
};
