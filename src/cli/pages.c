#include "base/file.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/memory.h"
#include "pages/site.h"
#include "store/projects.h"

#define HISTORY_FILE "history.jsonl"

/* One bad file must not cost the others their place, so each is reported and counted. */
static guint merge_paths(BtHistory *history, const char *const *paths)
{
    guint failures = 0;

    for (; *paths; paths++) {
        g_autoptr(GError) error = NULL;
        if (!bt_history_merge_path(history, *paths, &error)) {
            bt_warn("%s", error->message);
            failures++;
        }
    }
    return failures;
}

static bool add_history(BtSite *site, const BtHistory *history, const char *project, GError **error)
{
    g_autoptr(BtStore) store = bt_memory_store_of(history, project, error);
    return store && bt_site_add_store(site, store, error);
}

static bool add_database(BtSite *site, const char *location, const char *project, GError **error)
{
    g_autoptr(BtStore) store = bt_store_open(location, BT_STORE_READ, error);
    g_autoptr(GError) unknown = NULL;

    if (store && project && !bt_store_project_id(store, project, &(int64_t){0}, &unknown))
        bt_warn("%s", unknown->message);
    return store && bt_site_add_store(site, store, error);
}

/* Durably, since the next pipeline may find no other copy. */
static bool copy_history(const char *path, const char *folder, GError **error)
{
    g_autofree char *copy = g_build_filename(folder, HISTORY_FILE, NULL);
    g_autofree char *bytes = NULL;
    gsize size;

    return g_file_get_contents(path, &bytes, &size, error) &&
           bt_file_replace(copy, bytes, size, true, error);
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
    g_autoptr(BtSite) site = bt_site_new(&options);

    if (path) {
        g_autoptr(BtHistory) history = bt_history_load(path, error);
        if (!history)
            return false;
        failures = merge_paths(history, invocation->operands);
        if (!bt_history_save(history, error) || !add_history(site, history, options.project, error))
            return false;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            options.history_file = HISTORY_FILE;
    }
    if ((!path || bt_params_get(params, "db")) &&
        !add_database(site, bt_cli_db_location(invocation), options.project, error))
        return false;

    if (g_mkdir_with_parents(folder, 0777) != 0)
        return bt_fail_errno(error, "cannot make the folder %s", folder);
    if ((options.history_file && !copy_history(path, folder, error)) ||
        !bt_site_write(site, folder, error))
        return false;

    guint jobs = bt_site_job_count(site);
    g_autofree char *page = g_build_filename(folder, "index.html", NULL);
    bt_note("wrote %s with %u %s", page, jobs, jobs == 1 ? "job" : "jobs");
    return failures == 0 ||
           bt_fail(error, BT_ERROR_INPUT, "%u of the paths could not be merged; the rest is in %s",
                   failures, path);
}

const BtSubcommand bt_cmd_pages = {
    .name = "pages",
    .summary = "Add timings to a history and write a static site of charts",
    .operands = "[PATH...]",
    .description = "Each PATH is a timings file, another history, or a folder of them, and is "
                   "merged into the history first. The site has a chart for each machine and job, "
                   "as SVG and PNG, index.html, and a copy of the history.\n"
                   "With no history and no PATH, the store is drawn. With --history and --db, the "
                   "jobs of both are. The store is never changed.",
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
            {"project", "PROJECT", "Draw only this project of the store; names the history's"},
            {NULL},
        },
    .run = run_pages,
};
