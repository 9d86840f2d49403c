#include "cli/checking.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "detail/files.h"
#include "detail/loading.h"
#include "formats/import.h"
#include "views/check/budget.h"

static bool import_paths(BtSink *sink, const BtCheckRequest *request, const char *const *paths,
                         GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    BtImportOptions options = {.repo = bt_params_get(request->params, "repo"),
                               .stored = bt_check_note_build,
                               .context = request->imported};

    if (!bt_import_options_read(&options, request->params, error))
        return false;
    bt_cli_job_defaults(&options, texts);
    g_autoptr(BtImport) import = bt_import_new(sink, &options);
    return bt_import_paths(import, paths, error) &&
           (g_hash_table_size(request->imported) > 0 ||
            bt_fail(error, BT_ERROR_NOT_FOUND, "there is no build in %s", *paths));
}

/* With only the jobs that can be checked: those of `own`, if there is one, else those named. */
static BtStore *open_history(const BtParams *params, BtStore *own, GError **error)
{
    g_autoptr(GPtrArray) own_jobs =
        own ? bt_store_find_jobs(own, &(BtBuildFilter){0}, error) : NULL;
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(BtJobName));
    const char *path = bt_params_get(params, "history");

    if (own && !own_jobs)
        return NULL;
    for (guint i = 0; own && i < own_jobs->len; i++) {
        const BtJob *job = own_jobs->pdata[i];
        g_array_append_vals(jobs, &(BtJobName){job->site, job->name}, 1);
    }
    if (!own && !bt_params_get(params, "build"))
        g_array_append_vals(
            jobs, &(BtJobName){bt_params_get(params, "site"), bt_params_get(params, "name")}, 1);
    if (!path)
        bt_warn("with no --history or --db, only budgets can be checked");
    else if (!g_file_test(path, G_FILE_TEST_EXISTS))
        bt_warn("%s does not exist, so the history is empty", path);

    g_autoptr(BtHistory) history = path ? bt_history_load(path, error) : bt_history_new();
    g_autoptr(BtDetail) detail = history ? bt_detail_load(history) : NULL;
    return history ? bt_detail_open_store(detail, history, bt_params_get(params, "project"),
                                          jobs->len ? jobs : NULL, error)
                   : NULL;
}

/* The PATHs go into a store of their own. With no `location`, the history is that of --history. */
static BtCheckAnswer *check_here(const char *location, BtCheckRequest request,
                                 const char *const *paths, GError **error)
{
    g_autoptr(BtStore) history = location ? bt_store_open(location, BT_STORE_READ, error) : NULL;
    g_autoptr(BtStore) own = NULL;

    if (location && !history)
        return NULL;
    if (*paths) {
        own = bt_store_open(BT_STORE_IN_MEMORY, BT_STORE_WRITE, error);
        g_autoptr(BtSink) sink = own ? bt_store_sink_new(own) : NULL;
        if (!sink || !import_paths(sink, &request, paths, error))
            return NULL;
    }
    if (!location && !(history = open_history(request.params, own, error)))
        return NULL;
    request.history = history;
    request.own = own ? own : history;
    return bt_check_answer(&request, error);
}

static BtCheckAnswer *check_on_server(const char *url, const BtCheckRequest *request,
                                      const char *const *paths, GError **error)
{
    g_autoptr(BtRemote) remote = bt_remote_new(url, error);

    if (!remote)
        return NULL;
    if (*paths) {
        g_autoptr(BtSink) sink = bt_remote_check_sink_new(remote, error);
        if (!sink || !import_paths(sink, request, paths, error))
            return NULL;
    }
    return bt_remote_check(remote, request, error);
}

static BtCheckAnswer *ask(const BtInvocation *invocation, const char *const *paths, GError **error)
{
    const BtParams *params = invocation->params;
    bool has_history = bt_params_get(params, "history"), has_db = bt_params_get(params, "db");
    g_autoptr(GHashTable) imported = *paths ? g_hash_table_new(NULL, NULL) : NULL;
    const BtCheckRequest request = {
        .params = params,
        .imported = imported,
        .input_name = *paths,
        .head_commit = bt_nonempty(g_getenv("CI_COMMIT_SHA")),
        .fork_commit = bt_nonempty(g_getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA")),
    };

    if ((has_history && has_db) || (*paths && bt_params_get(params, "build"))) {
        bt_fail(error, BT_ERROR_USAGE, "give %s, not both",
                has_history && has_db ? "--db or --history" : "--build or a PATH");
        return NULL;
    }
    if (has_history || (*paths && !has_db && !bt_nonempty(g_getenv("BUILDTREND_DB"))))
        return check_here(NULL, request, paths, error);

    const char *location = bt_cli_db_location(invocation);
    return bt_store_is_server(location) ? check_on_server(location, &request, paths, error)
                                        : check_here(location, request, paths, error);
}

BtCheckAnswer *bt_cli_check(const BtInvocation *invocation, const char *const *paths,
                            GError **error)
{
    /* An invalid budget is reported before anything is opened or read. */
    g_autoptr(GArray) budgets =
        bt_budgets_parse(bt_params_get_all(invocation->params, "budget"), error);
    g_autoptr(BtCheckAnswer) answer = budgets ? ask(invocation, paths, error) : NULL;

    if (!answer)
        return NULL;
    for (guint i = 0; i < answer->warnings->len; i++)
        bt_warn("%s", (const char *)answer->warnings->pdata[i]);
    g_autoptr(GString) report = g_string_new(answer->report);
    return bt_output_text(report, error) ? g_steal_pointer(&answer) : NULL;
}
