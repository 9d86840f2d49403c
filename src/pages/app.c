#include "pages/app.h"

#include "base/each.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "model/metric.h"
#include "pages/app_builds.h"
#include "pages/app_plan.h"
#include "pages/web.h"

#include <inttypes.h>
#include <string.h>

#define MAX_STEP_CHANGES "5000"
#define MAX_PIPELINES "2000"

struct BtApp {
    const char *project, *branch;
    int stores;
    BtDataFiles *files;
    GMutex lock; /* of what follows */
    BtAppBudget budget;
    GArray *waiting; /* BtAppItem of the current store */
    /* Its branch histories, jobs, builds and pairs of builds that have a file; as rows. */
    json_t *lines, *jobs, *detailed, *advised, *compared;
};

BtApp *bt_app_new(const char *project, const char *branch)
{
    BtApp *app = g_new(BtApp, 1);

    *app = (BtApp){project,
                   branch,
                   .files = bt_data_files_new(),
                   .budget = BT_APP_BUDGET,
                   .waiting = g_array_new(false, false, sizeof(BtAppItem)),
                   .lines = json_array(),
                   .jobs = json_array(),
                   .detailed = json_array(),
                   .advised = json_array(),
                   .compared = json_array()};
    g_mutex_init(&app->lock);
    return app;
}

void bt_app_free(BtApp *app)
{
    g_mutex_clear(&app->lock);
    bt_data_files_free(app->files);
    g_array_unref(app->waiting);
    json_decref(app->lines);
    json_decref(app->jobs);
    json_decref(app->detailed);
    json_decref(app->advised);
    json_decref(app->compared);
    g_free(app);
}

/* Takes `row`. */
static void list_row(BtApp *app, json_t *list, json_t *row)
{
    g_mutex_lock(&app->lock);
    json_array_append_new(list, row);
    g_mutex_unlock(&app->lock);
}

static BtAppWriter writer_of(const BtApp *app, BtStore *store)
{
    return (BtAppWriter){app->files, app->stores, store};
}

/* Gives the size of its files. */
static int64_t add_build(BtApp *app, BtAppWriter *writing, const BtAppItem *item)
{
    list_row(app, app->detailed, json_pack("{sI}", "id", (json_int_t)item->build));
    return bt_app_write_build(writing, item->build, item->whole);
}

static void add_pair(BtApp *app, BtAppWriter *writing, const BtAppItem *item, int64_t base,
                     bool is_default)
{
    bt_app_write_comparison(writing, base, item->build, item->whole);
    list_row(app, app->compared,
             json_pack("{sI sI sb}", "base", (json_int_t)base, "build", (json_int_t)item->build,
                       "adjacent", is_default));
}

/* On another branch, the default base may be the fork point. */
static void add_comparison(BtApp *app, BtAppWriter *writing, const BtAppItem *item)
{
    add_pair(app, writing, item, item->base, item->adjacent && !app->branch);
    if (item->adjacent && app->branch)
        add_pair(app, writing, item, 0, true);
}

/* Writes what the branch history must have. The rest waits until it is known what all branch
 * histories leave over. */
static void add_plan(BtApp *app, BtAppWriter *writing, GArray *plan)
{
    bt_app_plan_estimate(plan, add_build(app, writing, &g_array_index(plan, BtAppItem, 0)));
    for (guint i = 0; i < plan->len; i++) {
        const BtAppItem *item = &g_array_index(plan, BtAppItem, i);

        if (item->rank == 0 && item->base)
            add_comparison(app, writing, item);
        else if (item->rank == 0 && i > 0)
            add_build(app, writing, item);
        g_mutex_lock(&app->lock);
        if (item->rank == 0)
            app->budget.steps -= item->steps;
        else
            g_array_append_vals(app->waiting, item, 1);
        g_mutex_unlock(&app->lock);
    }
}

typedef struct {
    BtApp *app;
    const GArray *items;
} Round;

static bool add_item(void *data, BtStore *store, guint index, GError **error)
{
    const Round *round = data;
    const BtAppItem *item = &g_array_index(round->items, BtAppItem, index);
    BtAppWriter writing = writer_of(round->app, store);

    bt_progress("Reading build %" PRId64, item->build);
    if (item->base)
        add_comparison(round->app, &writing, item);
    else
        add_build(round->app, &writing, item);
    return bt_app_finish(&writing, error);
}

static bool add_what_fits(BtApp *app, BtReaders *readers, GError **error)
{
    while (app->waiting->len > 0) {
        app->budget.bytes = BT_APP_BUDGET.bytes - bt_data_files_size(app->files);
        g_autoptr(GArray) items = bt_app_take_round(app->waiting, &app->budget);
        if (!bt_readers_run(readers, items->len, add_item, &(Round){app, items}, error))
            return false;
    }
    return true;
}

/* No warnings at all need no chart, but no cache hits do. */
static bool is_worth_a_chart(const BtMetric *metric, const GArray *samples)
{
    for (guint i = 0; i < samples->len; i++) {
        if (g_array_index(samples, BtSample, i).value != 0 || !metric->rise_is_bad)
            return true;
    }
    return false;
}

/* The build's metrics besides its time. Most jobs have none, and the samples tell that sooner. */
static void add_other_series(BtAppWriter *writing, const BtBuild *newest, const char *branch,
                             const char *id)
{
    for (const BtMetric *it = bt_metrics; it->name && !writing->failure; it++) {
        if (!bt_metric_is_of(it, BT_STEP_BUILD) || bt_equal(it->name, "seconds"))
            continue;
        g_autofree char *member = g_strconcat("trend_", it->name, NULL);
        g_autoptr(GArray) samples = bt_store_find_samples(
            writing->store, newest->job_id, BT_STEP_BUILD, NULL, it->name, &writing->failure);
        if (samples && is_worth_a_chart(it, samples))
            bt_app_add_view(writing, member, "trend",
                            BT_CHOICES("build", id, "metric", it->name, "gaps", "1", "branch",
                                       branch, "group", newest->group));
    }
}

#define EVERY_STEP                                                                                 \
    "step", "build", "step", "section", "step", "target", "step", "command", "step", "test",       \
        "step", "header", "step", "template"

/* The store's files have these views only for the site's branch, and `jobs` for the main group. */
static void add_own_views(BtAppWriter *writing, const BtBuild *newest, const char *branch,
                          BtAppHistoryKind kind)
{
#define OF_LINE                                                                                    \
    "project", newest->project, "site", newest->site, "name", newest->name, "branch", branch,      \
        "group", newest->group
    if (!kind.is_main_group || kind.is_other_branch)
        bt_app_add_view(writing, "jobs", "jobs", BT_CHOICES(OF_LINE));
    if (!kind.is_other_branch)
        return;
    bt_app_add_view(writing, "changes", "changes", BT_CHOICES(OF_LINE));
    bt_app_add_view(writing, "step_changes", "changes",
                    BT_CHOICES(OF_LINE, "limit", MAX_STEP_CHANGES, EVERY_STEP));
#undef OF_LINE
}

static void add_branch_history(const BtApp *app, BtAppWriter *writing, const BtStack *stack,
                               const BtBuild *newest, BtAppHistoryKind kind)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, newest->id);
    const char *branch = kind.is_other_branch ? stack->branch_history->branch : app->branch;
    bool has_steps = bt_app_has_steps(stack);

    bt_app_begin_file(writing, "line", newest->id);
    bt_app_add_stack(writing, stack);
    for (const char *const *by = BT_CHOICES("label", "type"); has_steps && *by; by++)
        bt_app_add_view(writing, *by, "stack",
                        BT_CHOICES("build", id, "by", *by, "failures", "1", "branch", branch,
                                   "group", newest->group));
    add_other_series(writing, newest, branch, id);
    add_own_views(writing, newest, branch, kind);
    bt_app_end_file(writing);
}

/* These take the whole include graph, so only one build of a branch history has them. */
static void add_advice(BtApp *app, BtAppWriter *writing, const BtJobAdvice *advice)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, advice->build);

    list_row(app, app->advised, json_pack("{sI}", "id", (json_int_t)advice->build));
    bt_app_begin_file(writing, "advise", advice->build);
    bt_json_append(bt_json_next(writing->object, "advise"), advice->rows);
    bt_app_add_hint(writing, "advise", advice->hint);
    bt_app_end_file(writing);
    bt_app_begin_file(writing, "includes", advice->build);
    bt_app_add_view(writing, "includes", "includes", BT_CHOICES("build", id));
    bt_app_end_file(writing);
}

/* `branch_history` was loaded with no group, and so has all the job's builds. */
static void add_job(BtApp *app, BtAppWriter *writing, const BtJob *job,
                    const BtBranchHistory *branch_history)
{
    json_t *ids = json_array();

    BT_EACH_POINTER (const BtBuild, build, branch_history->builds)
        json_array_append_new(ids, json_integer(build->id));
    list_row(app, app->jobs, json_pack("{sI so}", "job", (json_int_t)job->id, "builds", ids));
    bt_app_write_job(writing, job);
}

bool bt_app_add_branch_history(BtApp *app, BtStore *store, const BtStack *stack,
                               BtAppHistoryKind kind, const GPtrArray *findings,
                               const BtJobAdvice *advice, GError **error)
{
    const BtBuild *newest = bt_stack_point(stack, stack->points->len - 1)->build;
    g_autoptr(GArray) plan = bt_app_plan(stack, findings);
    BtAppWriter writing = writer_of(app, store);

    if (kind.is_main_group)
        add_job(app, &writing, stack->job, stack->branch_history);
    add_branch_history(app, &writing, stack, newest, kind);
    add_plan(app, &writing, plan);
    if (advice->build)
        add_advice(app, &writing, advice);
    list_row(app, app->lines,
             json_pack("{sI sI sb sb so? so?}", "job", (json_int_t)stack->job->id, "build",
                       (json_int_t)newest->id, "main", kind.is_main_group, "other_branch",
                       kind.is_other_branch, "branch",
                       json_string_nocheck(stack->branch_history->branch), "group",
                       json_string_nocheck(stack->branch_history->group)));
    return bt_app_finish(&writing, error);
}

static void add_list(BtAppWriter *writing, const char *member, json_t *list)
{
    bt_json_append(bt_json_next(writing->object, member), list);
    json_array_clear(list);
}

/* In a file of their own, which few pages need. */
static void add_step_changes(BtApp *app, BtAppWriter *writing)
{
    bt_app_begin_file(writing, "steps", 0);
    bt_app_add_view(writing, "changes", "changes",
                    BT_CHOICES("project", app->project, "branch", app->branch, "limit",
                               MAX_STEP_CHANGES, EVERY_STEP));
    bt_app_end_file(writing);
}

static void add_pipelines(BtApp *app, BtAppWriter *writing)
{
    bt_app_begin_file(writing, "pipelines", 0);
    bt_app_add_view(
        writing, "pipelines", "pipelines",
        BT_CHOICES("project", app->project, "branch", app->branch, "limit", MAX_PIPELINES));
    bt_app_add_view(writing, "minutes", "minutes", BT_CHOICES("project", app->project));
    bt_app_end_file(writing);
}

bool bt_app_end_store(BtApp *app, BtStore *store, BtReaders *readers, const GPtrArray *known,
                      GError **error)
{
    const char *const *choice = BT_CHOICES("project", app->project, "branch", app->branch);
    BtAppWriter writing = writer_of(app, store);

    writing.known = known;
    if (!add_what_fits(app, readers, error))
        return false;
    bt_app_begin_file(&writing, "store", 0);
    bt_app_add_view(&writing, "metrics", "metrics", BT_CHOICES("measurements", "1"));
    bt_app_add_view(&writing, "jobs", "jobs", choice);
    bt_app_add_view(&writing, "changes", "changes", choice);
    add_list(&writing, "lines", app->lines);
    add_list(&writing, "builds", app->detailed);
    add_list(&writing, "advised", app->advised);
    add_list(&writing, "comparisons", app->compared);
    bt_app_end_file(&writing);
    bt_app_begin_file(&writing, "jobs", 0);
    add_list(&writing, "jobs", app->jobs);
    bt_app_end_file(&writing);
    add_step_changes(app, &writing);
    add_pipelines(app, &writing);
    app->stores++;
    return bt_app_finish(&writing, error);
}

static bool write_file(const char *folder, const char *name, const void *bytes, size_t size,
                       GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return bt_file_replace(path, bytes, size, false, error);
}

bool bt_app_write(const BtApp *app, const char *site_folder, GError **error)
{
    g_autofree char *folder = g_build_filename(site_folder, "app", NULL);
    g_autofree char *data = g_build_filename(folder, "data", NULL);
    g_autofree char *site = g_strdup_printf("window.buildtrendSite = {stores: %d};\n", app->stores);

    if (!bt_file_make_folder(folder, error))
        return false;
    bt_file_remove_temp_files(folder, "*");
    for (const BtWebFile *file = bt_web_files; file->name; file++) {
        if (!write_file(folder, file->name, file->bytes, (size_t)(file->end - file->bytes), error))
            return false;
    }
    return write_file(folder, "site.js", site, strlen(site), error) &&
           bt_data_files_write(app->files, data, error);
}
