#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "detail/checkout.h"
#include "detail/files.h"
#include "detail/loading.h"
#include "detail/paths.h"
#include "history/lock.h"
#include "pages/site.h"
#include "store/projects.h"
#include "webhook/pipeline.h"

#define HISTORY_FILE "history.jsonl"

static bool add_history(BtSite *site, BtHistory *history, BtDetail *detail, const char *project,
                        BtStore **loaded, GError **error)
{
    *loaded = bt_detail_open_and_prune(detail, history, project, error);
    return *loaded && bt_site_add_store(site, *loaded, error);
}

/* A site is for anyone to read, so a private project is drawn only when it is named. */
static bool leave_out_private(BtStore *store, GError **error)
{
    g_autoptr(GPtrArray) projects = bt_store_find_projects(store, NULL, error);
    guint count = 0;

    for (guint i = 0; projects && i < projects->len; i++)
        count += bt_equal(((const BtProject *)projects->pdata[i])->visibility, "private");
    if (count > 0)
        bt_note("%u private %s left out; --project draws one", count,
                count == 1 ? "project is" : "projects are");
    bt_store_set_scope(store, (BtScope){0});
    return projects != NULL;
}

static bool add_database(BtSite *site, BtStore *store, const char *project, GError **error)
{
    g_autoptr(GError) unknown = NULL;

    if (project && !bt_store_project_id(store, project, &(int64_t){0}, &unknown))
        bt_warn("%s", unknown->message);
    return (project || leave_out_private(store, error)) && bt_site_add_store(site, store, error);
}

/* The lock of the site's copy of the history stands for the whole site. Either source may be NULL.
 */
static bool write_site(const char *folder, BtSiteOptions options, BtHistory *history,
                       BtDetail *detail, BtStore *store, GError **error)
{
    g_autofree char *copy = g_build_filename(folder, HISTORY_FILE, NULL);
    g_autofree char *detail_copy = bt_detail_path(copy);
    g_autofree char *page = g_build_filename(folder, "index.html", NULL);

    if (!bt_file_make_folder(folder, error))
        return false;
    g_autoptr(BtHistoryLock) lock = bt_history_lock(copy, error);
    if (!lock)
        return false;
    if (history && (g_file_test(bt_history_path(history), G_FILE_TEST_EXISTS) ||
                    g_file_test(copy, G_FILE_TEST_EXISTS)))
        options.history_file = HISTORY_FILE;
    bool copies_detail = history && bt_detail_merge_copy(detail, history, detail_copy);
    if (options.history_file && !bt_history_save_copy(history, copy, error))
        return false;

    g_autoptr(BtSite) site = bt_site_new(&options);
    g_autoptr(BtStore) loaded = NULL;
    if ((history && !add_history(site, history, detail, options.project, &loaded, error)) ||
        (copies_detail && !bt_detail_save_copy(detail, history, detail_copy, error)) ||
        (store && !add_database(site, store, options.project, error)) ||
        !bt_site_write(site, folder, error))
        return false;
    guint jobs = bt_site_job_count(site);
    bt_note("wrote %s with %u %s", page, jobs, jobs == 1 ? "job" : "jobs");
    if (history && bt_history_is_changed(history))
        bt_note("%s also gets what only the site's copy had", bt_history_path(history));
    return !options.history_file || !bt_webhook_run_in_pipeline(history, loaded, options.project) ||
           bt_history_save_copy(history, copy, error);
}

static guint merge_paths(BtHistory *history, BtDetail *detail, const char *const *paths)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    BtImportOptions options = {.start_ms = BT_UNKNOWN};

    bt_cli_job_defaults(&options, texts);
    return bt_detail_merge_paths(detail, history, paths, &options);
}

static bool run_pages(BtInvocation *invocation, GError **error)
{
    const BtParams *params = invocation->params;
    const char *folder = bt_params_get(params, "out"), *path = bt_params_get(params, "history");
    int64_t last = G_MAXINT;
    guint failures = 0;

    if (!folder)
        return bt_fail(error, BT_ERROR_USAGE, "give the site's folder with --out, such as public");
    if (!bt_params_get_int(params, "last", 1, G_MAXINT, &last, error))
        return false;
    if (!path && invocation->operands[0])
        path = HISTORY_FILE;

    BtSiteOptions options = {.project = bt_params_get(params, "project"),
                             .branch = bt_params_get(params, "branch"),
                             .last = (guint)last,
                             .include_failed = bt_params_is_set(params, "include-failed")};
    g_autoptr(BtHistory) history = NULL;
    g_autoptr(BtDetail) detail = NULL;
    g_autoptr(BtStore) store = NULL;

    if (path) {
        if (!(history = bt_history_load(path, error)))
            return false;
        detail = bt_detail_load(history);
        failures = merge_paths(history, detail, invocation->operands);
        bt_history_add_checkout(history);
        if (!bt_detail_save(detail, history, error))
            return false;
    }
    if ((!path || bt_params_get(params, "db")) &&
        !(store = bt_store_open(bt_cli_db_location(invocation), BT_STORE_READ, error)))
        return false;
    if (!write_site(folder, options, history, detail, store, error))
        return false;
    if (history && !bt_detail_save(detail, history, error))
        return false;
    return failures == 0 ||
           bt_fail(error, BT_ERROR_INPUT, "%u of the paths could not be merged; the rest is in %s",
                   failures, path);
}

const BtSubcommand bt_cmd_pages = {
    .name = "pages",
    .summary = "Add timings to a history and write a static site of charts",
    .operands = "[PATH...]",
    .description = "Each PATH is a timings file, a pack, another history, a folder of them or a "
                   "build folder, and is "
                   "merged into the history first. The site has a chart for each machine and job, "
                   "as SVG and PNG, index.html, and a copy of the history and of its detail file.\n"
                   "With no history and no PATH, the store's public projects are drawn. With "
                   "--history and --db, the "
                   "jobs of both are. The store is never changed.\n"
                   "With $BUILDTREND_WEBHOOK_URL, the history's new regressions are sent there.",
    .examples = "buildtrend pages --history history.jsonl --out public timings.json\n"
                "buildtrend pages --history history.jsonl --out public --last 100 artifacts/\n"
                "buildtrend pages --db buildtrend.db --project solver --out public",
    .flags =
        (const BtParamSpec[]){
            {"history", "FILE", "The history (default with a PATH: " HISTORY_FILE ")"},
            BT_DB_FLAG,
            {"out", "FOLDER", "Where to write the site"},
            {"last", "N", "Draw only each job's newest N commits; the history keeps all"},
            {"include-failed", NULL, "Draw failed builds too"},
            {"branch", "BRANCH", "The branch to draw (default: the project's default one)"},
            {"project", "PROJECT",
             "Draw only this project, even if private; also names the history's project"},
            {NULL},
        },
    .run = run_pages,
};
