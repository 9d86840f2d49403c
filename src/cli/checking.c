#include "cli/checking.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/job.h"
#include "cli/memory.h"
#include "cli/output.h"
#include "views/check/report.h"
#include "views/choice.h"

static BtStore *open_store(const BtInvocation *invocation, bool has_paths, GError **error)
{
    const char *path = bt_params_get(invocation->params, "history");
    bool has_db = bt_params_get(invocation->params, "db") != NULL;

    if (path && has_db) {
        bt_fail(error, BT_ERROR_USAGE, "give --db or --history, not both");
        return NULL;
    }
    if (has_paths && !path && (has_db || bt_nonempty(g_getenv("BUILDTREND_DB")))) {
        bt_fail(error, BT_ERROR_USAGE,
                "a PATH can be held against a --history file, but not against a store; import it "
                "with its --branch, which keeps it out of the trends, and check it by --commit");
        return NULL;
    }
    if (!path && !has_paths)
        return bt_store_open(bt_cli_db_location(invocation), BT_STORE_READ, error);
    if (!path)
        bt_warn("with no --history, only budgets can be checked");
    else if (!g_file_test(path, G_FILE_TEST_EXISTS))
        bt_warn("%s does not exist, so the history is empty", path);

    g_autoptr(BtHistory) history = path ? bt_history_load(path, error) : bt_history_new();
    return history
               ? bt_memory_store_of(history, bt_params_get(invocation->params, "project"), error)
               : NULL;
}

static void note_build(void *ids, G_GNUC_UNUSED const char *input_name,
                       G_GNUC_UNUSED const char *kind, BtReceipt receipt)
{
    g_hash_table_add(ids, GSIZE_TO_POINTER(receipt.build_id));
}

static bool import_paths(BtStore *store, const BtParams *params, const char *const *paths,
                         GHashTable *ids, GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    BtImportOptions options = {
        .repo = bt_params_get(params, "repo"), .stored = note_build, .context = ids};

    if (bt_params_get(params, "build"))
        return bt_fail(error, BT_ERROR_USAGE, "give --build or a PATH, not both");
    if (!bt_import_options_read(&options, params, error))
        return false;
    bt_cli_job_defaults(&options, texts);
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    g_autoptr(BtImport) import = bt_import_new(sink, &options);
    return bt_import_paths(import, paths, error);
}

/* The ids of the builds to check: the newest of each job. */
static GArray *choose_builds(BtStore *store, const BtParams *params, const char *const *paths,
                             GError **error)
{
    g_autoptr(GHashTable) imported = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) jobs = g_hash_table_new(NULL, NULL);
    BtBuildFilter filter = {0};

    if (*paths ? !import_paths(store, params, paths, imported, error)
               : !bt_choice_filter(params, &filter, error))
        return NULL;
    /* For its account of why nothing matches. */
    g_autoptr(BtBuild) newest = bt_choose_build_by(store, filter, error);
    filter.limit = *paths || bt_params_is_set(params, "all-jobs") ? 0 : 1;
    g_autoptr(GPtrArray) builds = newest ? bt_store_find_builds(store, &filter, error) : NULL;
    if (!builds)
        return NULL;

    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    for (guint i = 0; i < builds->len; i++) {
        const BtBuild *build = builds->pdata[i];
        if ((!*paths || g_hash_table_contains(imported, GSIZE_TO_POINTER(build->id))) &&
            g_hash_table_add(jobs, GSIZE_TO_POINTER(build->job_id)))
            g_array_append_val(ids, build->id);
    }
    if (ids->len > 0)
        return g_steal_pointer(&ids);
    bt_fail(error, BT_ERROR_NOT_FOUND, "there is no build in %s", bt_or(*paths, "the store"));
    return NULL;
}

static int by_job(const void *a, const void *b)
{
    const BtBuild *left = (*(BtCheck *const *)a)->build, *right = (*(BtCheck *const *)b)->build;

    return g_strcmp0(left->site, right->site) != 0 ? g_strcmp0(left->site, right->site)
                                                   : g_strcmp0(left->name, right->name);
}

static const char *fork_commit_of(const BtBuild *build)
{
    bool is_ours = bt_equal(build->commit, g_getenv("CI_COMMIT_SHA"));

    return is_ours ? bt_nonempty(g_getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA")) : NULL;
}

static GPtrArray *run_checks(const BtInvocation *invocation, const char *const *paths,
                             GArray *budgets, GError **error)
{
    const char *metric = bt_or(bt_params_get(invocation->params, "metric"), "seconds");
    g_autoptr(BtStore) store = open_store(invocation, *paths != NULL, error);
    g_autoptr(GArray) ids = store ? choose_builds(store, invocation->params, paths, error) : NULL;
    g_autoptr(GPtrArray) checks = g_ptr_array_new_with_free_func((GDestroyNotify)bt_check_free);

    if (!ids)
        return NULL;
    for (guint i = 0; i < ids->len; i++) {
        BtBuild *build =
            bt_choose_build_by(store, (BtBuildFilter){.id = g_array_index(ids, int64_t, i)}, error);
        BtCheck *check =
            build ? bt_check_build(store, store, build, metric, fork_commit_of(build), error)
                  : NULL;
        if (!check)
            return NULL;
        g_ptr_array_add(checks, check);
        for (guint j = 0; j < budgets->len; j++) {
            if (!bt_budget_apply(&g_array_index(budgets, BtBudget, j), store, check, error))
                return NULL;
        }
    }
    for (guint i = 0; i < budgets->len; i++) {
        const BtBudget *budget = &g_array_index(budgets, BtBudget, i);
        if (!budget->matched)
            bt_warn("the budget '%s' matches no %s with a value of %s, so it was not checked",
                    budget->text, bt_step_kind_names[budget->kind], budget->metric);
    }
    g_ptr_array_sort(checks, by_job);
    return g_steal_pointer(&checks);
}

GPtrArray *bt_cli_check(const BtInvocation *invocation, const char *const *paths,
                        GString **markdown, GError **error)
{
    const BtParams *params = invocation->params;
    g_autoptr(GArray) budgets = bt_budgets_parse(bt_params_get_all(params, "budget"), error);
    g_autoptr(GPtrArray) checks = budgets ? run_checks(invocation, paths, budgets, error) : NULL;

    if (!checks)
        return NULL;
    g_autoptr(GString) report = bt_check_report(checks, budgets, bt_params_get(params, "format"));
    if (markdown)
        *markdown = bt_check_report(checks, budgets, "markdown");
    return bt_output_text(report, error) ? g_steal_pointer(&checks) : NULL;
}
