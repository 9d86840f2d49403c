#include "base/text.h"
#include "formats/json_write.h"
#include "store/job_state.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/known.h"
#include "views/table.h"

enum { RECENT_POINTS = 30 };

static const BtColumn columns[] = {
    {"job", BT_COLUMN_NUMBER},
    {"project", BT_COLUMN_TEXT, BT_BRIEF},
    {"site", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"group", BT_COLUMN_TEXT},
    {"branch", BT_COLUMN_TEXT},
    {"build", BT_COLUMN_NUMBER, BT_BRIEF},
    {"status", BT_COLUMN_TEXT, BT_BRIEF},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"start", BT_COLUMN_TIME, BT_BRIEF},
    {"commit", BT_COLUMN_COMMIT, BT_BRIEF},
    {"subject", BT_COLUMN_TEXT},
    {"targets", BT_COLUMN_NUMBER},
    {"recent", BT_COLUMN_JSON},
    {"groups", BT_COLUMN_JSON},
    {"branches", BT_COLUMN_JSON},
    {"state", BT_COLUMN_TEXT, BT_BRIEF},
    {"too_little_history", BT_COLUMN_BOOLEAN},
    {"tests_failed", BT_COLUMN_NUMBER},
    {NULL},
};

static BtValue recent_cell(GString *out, const GArray *points)
{
    BtJsonWriter *list = bt_json_begin_array(g_string_truncate(out, 0));

    for (guint i = points->len - MIN(points->len, RECENT_POINTS); i < points->len; i++) {
        const BtBuild *build = bt_point_counted_build(&g_array_index(points, BtPoint, i));
        if (build && !isnan(build->seconds))
            bt_json_put(list, NULL, bt_real(build->seconds));
    }
    return bt_text(bt_json_end(list)->str);
}

/* The different texts that the builds have at `offset`, the most recent first. */
static BtValue distinct_cell(GString *out, const GPtrArray *builds, size_t offset)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();

    for (guint i = 0; i < builds->len; i++) {
        char *text = G_STRUCT_MEMBER(char *, builds->pdata[i], offset);
        if (text && g_hash_table_add(seen, text))
            g_ptr_array_add(texts, text);
    }
    g_ptr_array_add(texts, NULL);
    return bt_labels_cell(out, (const char *const *)texts->pdata);
}

BtJobCells bt_job_cells(const BtBranchHistory *branch_history)
{
    g_autoptr(GString) out = g_string_new(NULL);
    BtJobCells cells;

    cells.recent = g_strdup(recent_cell(out, branch_history->points).text);
    cells.groups =
        g_strdup(distinct_cell(out, branch_history->builds, offsetof(BtBuild, group)).text);
    cells.branches =
        g_strdup(distinct_cell(out, branch_history->builds, offsetof(BtBuild, branch)).text);
    cells.too_little_history = bt_branch_history_commits_needed(branch_history) > 0;
    return cells;
}

void bt_job_cells_clear(BtJobCells *cells)
{
    g_free(cells->recent);
    g_free(cells->groups);
    g_free(cells->branches);
}

static void add_job(BtTable *table, const BtJob *job, BtJobState state,
                    const BtBranchHistory *branch_history, BtJobCells cells)
{
    const GArray *points = branch_history->points;
    const GPtrArray *newest = points->len ? g_array_index(points, BtPoint, points->len - 1).builds
                                          : branch_history->builds;
    const BtBuild *it = newest->pdata[0];

    bt_table_add(table,
                 BT_VALUES(bt_int(job->id), bt_text(job->project), bt_text(job->site),
                           bt_text(job->name), bt_text(it->group), bt_text(it->branch),
                           bt_int(it->id), bt_text(bt_build_status(it)), bt_real(it->seconds),
                           bt_int(it->start_ms), bt_text(it->commit), bt_text(it->subject),
                           bt_int(it->targets), bt_text(cells.recent), bt_text(cells.groups),
                           bt_text(cells.branches), bt_text(bt_job_state_names[state]),
                           bt_int(cells.too_little_history), bt_int(it->tests_failed)));
}

static bool add_known(const BtViewCall *call, const BtJob *job, BtJobState state)
{
    for (guint i = 0; call->known && i < call->known->len; i++) {
        const BtLoadedBranch *it = call->known->pdata[i];
        if (it->job_id == job->id) {
            add_job(call->table, job, state, it->branch_history, it->cells);
            return true;
        }
    }
    return false;
}

/* A job with nothing on the default branch shows its newest build of any. */
static bool add_any(const BtViewCall *call, const BtBuildFilter *filter, const BtJob *job,
                    BtJobState state, GError **error)
{
    if (add_known(call, job, state))
        return true;
    g_autoptr(BtBranchHistory) branch_history =
        bt_branch_history_load(call->store, job, filter->branch, filter->group, error);
    if (!branch_history)
        return false;
    g_auto(BtJobCells) cells = bt_job_cells(branch_history);
    if (filter->branch ? branch_history->points->len > 0 : branch_history->builds->len > 0)
        add_job(call->table, job, state, branch_history, cells);
    return true;
}

static bool run(const BtViewCall *call, GError **error)
{
    BtBuildFilter filter;
    g_autoptr(GPtrArray) jobs = bt_choice_filter(call->params, &filter, error)
                                    ? bt_choose_jobs(call->store, filter, error)
                                    : NULL;
    g_autofree BtJobState *states = jobs ? bt_store_job_states(call->store, jobs, error) : NULL;

    for (BtJobState state = BT_JOB_ACTIVE; states && state < BT_JOB_STATES; state++) {
        for (guint i = 0; i < jobs->len; i++) {
            if (states[i] == state && !add_any(call, &filter, jobs->pdata[i], state, error))
                return false;
        }
    }
    return states != NULL;
}

const BtView bt_view_jobs = {
    .name = "jobs",
    .summary = "List the jobs, each with its latest build and recent times",
    .examples = "buildtrend jobs --project solver",
    .columns = columns,
    .run = run,
};
