#include "base/escapes.h"
#include "base/text.h"
#include "store/files.h"
#include "store/test_results.h"
#include "views/branch.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/table.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_DAYS = 366 };

static const BtParamSpec params[] = {
    {"status", "STATUS", "Only tests with this status", bt_test_status_names, true},
    {"days", "N", "This many days, ending with that of --start or of the latest tests (default 1)"},
    {NULL},
};

static const BtColumn columns[] = {
    {"test", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"status", BT_COLUMN_TEXT, BT_BRIEF},
    {"details", BT_COLUMN_TEXT},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"build", BT_COLUMN_NUMBER, BT_BRIEF},
    {"project", BT_COLUMN_TEXT},
    {"group", BT_COLUMN_TEXT},
    {"site", BT_COLUMN_TEXT, BT_BRIEF},
    {"name", BT_COLUMN_TEXT, BT_BRIEF},
    {"branch", BT_COLUMN_TEXT},
    {"commit", BT_COLUMN_COMMIT},
    {"start", BT_COLUMN_TIME, BT_BRIEF},
    {"failing_since", BT_COLUMN_TIME, BT_BRIEF},
    {"failing_since_build", BT_COLUMN_NUMBER},
    {"failing_since_commit", BT_COLUMN_COMMIT},
    {"last_passed", BT_COLUMN_TIME},
    {"key", BT_COLUMN_TEXT, BT_MATCHED},
    {"run", BT_COLUMN_NUMBER},
    {"output", BT_COLUMN_TEXT, BT_ON_REQUEST},
    {NULL},
};

typedef struct {
    const BtViewCall *call;
    const char *match;
    GHashTable *default_branches; /* by project */
    GHashTable *matching_ids;     /* arrays of BtStepIds, by the id of the job */
    const BtBuild *build;
    BtTestStatus status;
    int64_t count; /* of the matches, also past the limit */
    bool is_full;
    GError *failure;
} Walk;

static const char *default_branch_of(Walk *walk)
{
    char *branch = g_hash_table_lookup(walk->default_branches, walk->build->project);

    if (branch)
        return branch;
    g_autoptr(BtJob) job = bt_store_job_of(walk->call->store, walk->build, &walk->failure);
    branch =
        job ? bt_store_default_branch(walk->call->store, job->project_id, &walk->failure) : NULL;
    g_hash_table_insert(walk->default_branches, walk->build->project, branch);
    return branch;
}

static void find_first_failure(Walk *walk, int64_t step_id, BtFirstFailure *first)
{
    const char *usual = default_branch_of(walk);

    if (!usual)
        return;
    bool is_default = bt_is_on_branch(walk->build, NULL, usual);
    bt_store_find_first_failure(walk->call->store, walk->build, step_id,
                                is_default ? usual : walk->build->branch, is_default, first,
                                &walk->failure);
}

static bool add_result(void *context, const BtTestResult *it)
{
    Walk *walk = context;
    const BtBuild *build = walk->build;
    BtFirstFailure first = {BT_UNKNOWN, BT_UNKNOWN, NULL, BT_UNKNOWN};

    if (walk->match && !strcasestr(it->name, walk->match) && !strcasestr(it->key, walk->match))
        return true;
    walk->count++;
    if (walk->is_full)
        return true;
    if (walk->status == BT_TEST_FAILED)
        find_first_failure(walk, it->step_id, &first);

    g_autofree char *first_commit = first.commit;
    g_autofree char *printed =
        !walk->failure && bt_table_wants(walk->call->table, "output")
            ? bt_store_read_text(walk->call->store, it->output_blob, &walk->failure)
            : NULL;
    g_autofree char *output = bt_without_escapes(printed);
    if (walk->failure)
        return false;
    walk->is_full = !bt_table_add(
        walk->call->table,
        BT_VALUES(bt_text(it->name), bt_text(bt_test_status_names[walk->status]),
                  bt_text(it->details), bt_real(it->seconds), bt_int(build->id),
                  bt_text(build->project), bt_text(build->group), bt_text(build->site),
                  bt_text(build->name), bt_text(build->branch), bt_text(build->commit),
                  bt_int(build->start_ms), bt_int(first.start_ms), bt_int(first.build_id),
                  bt_text(first_commit), bt_int(first.passed_ms), bt_text(it->key), bt_int(it->run),
                  bt_text(output)));
    return true;
}

static int64_t count_with(const BtBuild *build, BtTestStatus status)
{
    if (status == BT_TEST_PASSED)
        return build->tests - build->tests_failed - build->tests_not_run;
    return status == BT_TEST_FAILED ? build->tests_failed : build->tests_not_run;
}

/* With these, one test's history reads one row of each build. */
static const GArray *ids_to_read(Walk *walk, GError **error)
{
    const int64_t *job_id = &walk->build->job_id;
    GArray *ids = g_hash_table_lookup(walk->matching_ids, job_id);

    if (!ids && (ids = bt_store_find_test_ids(walk->call->store, *job_id, walk->match, error)))
        g_hash_table_insert(walk->matching_ids, (void *)job_id, ids);
    return ids;
}

static bool add_build(Walk *walk, GError **error)
{
    int64_t count = walk->build->pruned ? 0 : count_with(walk->build, walk->status);

    if (count == 0 || (walk->is_full && !walk->match)) {
        walk->count += count;
        return true;
    }
    const GArray *ids = ids_to_read(walk, error);
    bool ok = ids != NULL;
    for (guint i = 0; ok && !walk->failure && i < ids->len; i++)
        ok = bt_store_each_test_result(walk->call->store, walk->build, walk->status,
                                       g_array_index(ids, BtStepIds, i), add_result, walk, error);
    if (walk->failure)
        g_propagate_error(ok ? error : NULL, walk->failure);
    return ok && !walk->failure;
}

/* Leaves *day alone if no build that matches has tests. */
static bool find_latest_day(BtStore *store, BtBuildFilter filter, BtTimeSpan *day, GError **error)
{
    for (filter.limit = 16;; filter.limit *= 16) {
        g_autoptr(GPtrArray) builds = bt_store_find_builds(store, &filter, error);
        for (guint i = 0; builds && i < builds->len; i++) {
            const BtBuild *build = builds->pdata[i];
            if (build->tests > 0) {
                *day = (BtTimeSpan){build->start_ms - build->start_ms % BT_DAY_MS, BT_DAY_MS};
                return true;
            }
        }
        if (!builds || builds->len < filter.limit)
            return builds != NULL;
    }
}

static GPtrArray *choose_builds(const BtViewCall *call, GError **error)
{
    BtBuildFilter filter;
    int64_t days = 1;

    if (!bt_choice_filter(call->params, &filter, error) ||
        !bt_params_get_int(call->params, "days", 1, MOST_DAYS, &days, error))
        return NULL;
    if (!filter.start.length_ms && !filter.id && !filter.commit) {
        if (!find_latest_day(call->store, filter, &filter.start, error))
            return NULL;
        if (!filter.start.length_ms)
            return g_ptr_array_new();
    }
    if (filter.start.length_ms) {
        filter.start.start_ms -= (days - 1) * BT_DAY_MS;
        filter.start.length_ms += (days - 1) * BT_DAY_MS;
    }
    return bt_store_find_builds(call->store, &filter, error);
}

static void explain(const Walk *walk, const GPtrArray *builds, int64_t limit)
{
    BtTable *table = walk->call->table;
    g_autoptr(GString) note = g_string_new(NULL);
    guint pruned = 0;

    for (guint i = 0; i < builds->len; i++) {
        const BtBuild *build = builds->pdata[i];
        pruned += build->pruned && build->tests > 0;
    }
    if (walk->count > limit)
        g_string_printf(note, "these are %" PRId64 " of %" PRId64 " results", limit, walk->count);
    if (pruned)
        g_string_append_printf(note, "%sthe tests of %u of the builds are no longer kept",
                               note->len ? "; " : "", pruned);
    if (note->len) {
        bt_table_set_note(table, note->str);
        bt_table_set_hint(table, "%s", note->str);
    }
}

static bool run(const BtViewCall *call, GError **error)
{
    static const BtTestStatus order[] = {BT_TEST_FAILED, BT_TEST_NOT_RUN, BT_TEST_PASSED};
    g_autoptr(GPtrArray) builds = choose_builds(call, error);
    g_autoptr(GHashTable) branches = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) ids =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_array_unref);
    Walk walk = {call, bt_params_get(call->params, "match"), branches, ids};
    int64_t limit = INT64_MAX;

    if (!builds || !bt_params_get_int(call->params, "limit", 0, INT64_MAX, &limit, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        walk.status = order[i];
        if (!bt_is_wanted(bt_params_get_all(call->params, "status"),
                          bt_test_status_names[order[i]]))
            continue;
        for (guint j = 0; j < builds->len; j++) {
            walk.build = builds->pdata[j];
            if (!add_build(&walk, error))
                return false;
        }
    }
    explain(&walk, builds, limit);
    return true;
}

const BtView bt_view_results = {
    .name = "results",
    .summary = "List a day's tests across builds and sites, and since when they fail",
    .examples = "buildtrend results --status failed\n"
                "buildtrend results --match solver --start 2026-03-10 --days 7",
    .params = params,
    .columns = columns,
    .run = run,
};
