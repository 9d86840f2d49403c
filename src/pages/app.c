#include "pages/app.h"

#include "base/file.h"
#include "base/log.h"
#include "formats/json_write.h"
#include "model/metric.h"
#include "pages/app_plan.h"
#include "pages/data_files.h"
#include "pages/rows.h"
#include "pages/web.h"
#include "views/stack_view.h"
#include "views/table.h"

#include <inttypes.h>
#include <string.h>

/* Of each kind of step, in a comparison that is not whole. */
enum { ROWS_COMPARED = 200 };
#define MOST_STEP_CHANGES "5000"
#define MOST_PIPELINES "2000"

struct BtApp {
    const char *project, *branch;
    int stores;
    BtDataFiles *files;
    GMutex lock; /* of what follows */
    BtAppBudget budget;
    GArray *waiting; /* BtAppItem of the current store */
    /* Its lines, builds and pairs of builds that have a file; as rows. */
    json_t *lines, *detailed, *advised, *compared;
};

/* One file: an object with an array of rows for each view. */
typedef struct {
    BtStore *store;
    const GPtrArray *known; /* BtKnownLine; may be NULL */
    char *stem;
    BtJsonWriter *object;
    GError *failure;
} Writing;

BtApp *bt_app_new(const char *project, const char *branch)
{
    BtApp *app = g_new(BtApp, 1);

    *app = (BtApp){project,
                   branch,
                   .files = bt_data_files_new(),
                   .budget = BT_APP_BUDGET,
                   .waiting = g_array_new(false, false, sizeof(BtAppItem)),
                   .lines = json_array(),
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
    json_decref(app->detailed);
    json_decref(app->advised);
    json_decref(app->compared);
    g_free(app);
}

static bool append(void *text, const void *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(text, bytes, (gssize)size);
    return true;
}

static void begin_file(const BtApp *app, Writing *writing, const char *kind, int64_t id)
{
    writing->stem = g_strdup_printf("%d-%s-%" PRId64, app->stores, kind, id);
    writing->object = bt_json_begin_object(g_string_new(NULL));
}

/* Gives its size. */
static int64_t end_file(BtApp *app, Writing *writing)
{
    g_autofree char *stem = writing->stem;
    g_autoptr(GString) json = bt_json_end(writing->object);

    return writing->failure ? 0 : bt_data_files_add(app->files, stem, json, &writing->failure);
}

static bool finish(const Writing *writing, GError **error)
{
    if (writing->failure)
        g_propagate_error(error, writing->failure);
    return !writing->failure;
}

static void add_hint(Writing *writing, const char *member, const char *hint)
{
    if (!hint)
        return;
    g_autofree char *key = g_strconcat(member, "_hint", NULL);
    g_autofree char *valid = g_utf8_make_valid(hint, -1);
    g_autoptr(json_t) rows = json_pack("[{ss}]", "text", valid);
    bt_json_append(bt_json_next(writing->object, key), rows);
}

/* The view's rows as `member`, and its reason for having none as `member`_hint. */
static void add_view(Writing *writing, const char *member, const char *name,
                     const char *const *pairs)
{
    g_autofree char *hint = NULL;

    if (!writing->failure)
        bt_append_view(bt_json_next(writing->object, member), writing->store, writing->known, name,
                       pairs, &hint, &writing->failure);
    add_hint(writing, member, hint);
}

/* The rows of `stack`, without loading it again. */
static void add_sections(Writing *writing, const BtStack *stack)
{
    const BtView *view = bt_view_find("stack");
    g_autoptr(BtParams) params = bt_params_new("");
    BtViewOutput output = {append, bt_json_next(writing->object, "section"), "json"};

    bt_view_declare_params(view, params);
    g_autoptr(BtTable) table = bt_table_new(view->columns, params, &output, &writing->failure);
    if (!table)
        return;
    bt_stack_add_rows(table, stack);
    bt_table_finish(table, &writing->failure);
}

/* Takes `row`. */
static void list_row(BtApp *app, json_t *list, json_t *row)
{
    g_mutex_lock(&app->lock);
    json_array_append_new(list, row);
    g_mutex_unlock(&app->lock);
}

/* The key, and the columns that only a command's own page shows. They are half the bytes, and
 * so have a file of their own. */
#define COMMAND_TEXTS "key,source,outputs,language,config,command,working_dir"

static char *other_command_columns(void)
{
    g_autofree BtColumn *columns = bt_view_columns(bt_view_find("commands"));
    g_auto(GStrv) texts = g_strsplit(COMMAND_TEXTS, ",", -1);
    GString *names = g_string_new(NULL);

    for (const BtColumn *column = columns; column->name; column++) {
        if (!g_strv_contains((const char *const *)texts + 1, column->name))
            g_string_append_printf(names, "%s%s", names->len ? "," : "", column->name);
    }
    return g_string_free(names, false);
}

/* Gives the size of its files. */
static int64_t add_build(BtApp *app, Writing *writing, const BtAppItem *item)
{
    static const char *const views[] = {"builds", "sections", "summary",     "targets",
                                        "tests",  "headers",  "diagnostics", "inputs"};
    g_autofree char *id = g_strdup_printf("%" PRId64, item->build);

    list_row(app, app->detailed, json_pack("{sI}", "id", (json_int_t)item->build));
    begin_file(app, writing, "build", item->build);
    for (size_t i = 0; i < (item->whole ? G_N_ELEMENTS(views) : 3); i++)
        add_view(writing, views[i], views[i], BT_CHOICES("build", id, "columns", "all"));
    if (!item->whole)
        return end_file(app, writing);

    g_autofree char *columns = other_command_columns();
    add_view(writing, "commands", "commands", BT_CHOICES("build", id, "columns", columns));
    int64_t size = end_file(app, writing);

    begin_file(app, writing, "texts", item->build);
    add_view(writing, "commands", "commands", BT_CHOICES("build", id, "columns", COMMAND_TEXTS));
    return size + end_file(app, writing);
}

/* Writes the first rows of each kind, and as `cut` the kinds that had more. `compare` gives a
 * kind's rows together, largest first, each on a line that begins with the kind. Parsing them all
 * would take longer than the comparison. */
static void add_first_rows(Writing *writing, const char *const *pairs)
{
    static const char start[] = "\n{\"step\":\"";
    g_autoptr(GString) all = g_string_new(NULL);
    g_autoptr(json_t) cut = json_array();
    BtJsonWriter *kept = bt_json_begin_array(bt_json_next(writing->object, "compare"));
    const char *previous = "";
    size_t count = 0;

    if (!writing->failure)
        bt_append_view(all, writing->store, NULL, "compare", pairs, NULL, &writing->failure);
    for (const char *row = all->str; !writing->failure && (row = strchr(row, '\n')); row++) {
        const char *step = bt_text_after(row, start);
        if (!step)
            continue;
        size_t step_size = strcspn(step, "\""), size = strcspn(row + 1, "\n");

        count = strncmp(step, previous, step_size + 1) == 0 ? count + 1 : 1;
        previous = step;
        if (count <= ROWS_COMPARED)
            g_string_append_len(bt_json_next(kept, NULL), row + 1,
                                (gssize)size - (row[size] == ','));
        else if (count == ROWS_COMPARED + 1)
            json_array_append_new(cut, json_pack("{ss%}", "step", step, step_size));
    }
    bt_json_end(kept);
    bt_json_append(bt_json_next(writing->object, "cut"), cut);
}

static void add_comparison(BtApp *app, Writing *writing, const BtAppItem *item)
{
    g_autofree char *base = g_strdup_printf("%" PRId64, item->base);
    g_autofree char *build = g_strdup_printf("%" PRId64, item->build);
    g_autofree char *kind = g_strconcat("compare-", base, NULL);
    const char *const *pairs = BT_CHOICES("base", base, "build", build);

    begin_file(app, writing, kind, item->build);
    if (item->whole)
        add_view(writing, "compare", "compare", pairs);
    else
        add_first_rows(writing, pairs);
    end_file(app, writing);
    list_row(app, app->compared,
             json_pack("{sI sI sb}", "base", (json_int_t)item->base, "build",
                       (json_int_t)item->build, "adjacent", item->adjacent));
}

/* Writes what the line must have. The rest waits until it is known what all lines leave over. */
static void add_plan(BtApp *app, Writing *writing, GArray *plan)
{
    bt_app_plan_estimate(plan, add_build(app, writing, &g_array_index(plan, BtAppItem, 0)));
    for (guint i = 0; i < plan->len; i++) {
        const BtAppItem *item = &g_array_index(plan, BtAppItem, i);

        if (item->rank == 0 && item->base)
            add_comparison(app, writing, item);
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
    Writing writing = {store};

    bt_progress("Reading build %" PRId64, item->build);
    if (item->base)
        add_comparison(round->app, &writing, item);
    else
        add_build(round->app, &writing, item);
    return finish(&writing, error);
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
static void add_other_series(const BtApp *app, Writing *writing, const BtBuild *newest,
                             const char *id)
{
    for (const BtMetric *it = bt_metrics; it->name && !writing->failure; it++) {
        if (!bt_metric_is_of(it, BT_STEP_BUILD) || bt_equal(it->name, "seconds"))
            continue;
        g_autofree char *member = g_strconcat("trend_", it->name, NULL);
        g_autoptr(GArray) samples = bt_store_find_samples(
            writing->store, newest->job_id, BT_STEP_BUILD, NULL, it->name, &writing->failure);
        if (samples && is_worth_a_chart(it, samples))
            add_view(writing, member, "trend",
                     BT_CHOICES("build", id, "metric", it->name, "branch", app->branch, "group",
                                newest->group));
    }
}

static void add_line(BtApp *app, Writing *writing, const BtStack *stack, const BtBuild *newest)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, newest->id);
    bool has_steps = bt_app_has_steps(stack);

    begin_file(app, writing, "line", newest->id);
    add_sections(writing, stack);
    for (const char *const *by = BT_CHOICES("label", "type"); has_steps && *by; by++)
        add_view(writing, *by, "stack",
                 BT_CHOICES("build", id, "by", *by, "failures", "1", "branch", app->branch, "group",
                            newest->group));
    add_other_series(app, writing, newest, id);
    end_file(app, writing);
}

/* These take the whole include graph, so only one build of a line has them. */
static void add_advice(BtApp *app, Writing *writing, const BtJobAdvice *advice)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, advice->build);

    list_row(app, app->advised, json_pack("{sI}", "id", (json_int_t)advice->build));
    begin_file(app, writing, "advise", advice->build);
    bt_json_append(bt_json_next(writing->object, "advise"), advice->rows);
    add_hint(writing, "advise", advice->hint);
    end_file(app, writing);
    begin_file(app, writing, "includes", advice->build);
    add_view(writing, "includes", "includes", BT_CHOICES("build", id));
    end_file(app, writing);
}

bool bt_app_add_line(BtApp *app, BtStore *store, const BtStack *stack, bool is_main_group,
                     const GPtrArray *findings, const BtJobAdvice *advice, GError **error)
{
    const BtBuild *newest = bt_stack_point(stack, stack->points->len - 1)->build;
    g_autoptr(GArray) plan = bt_app_plan(stack, findings);
    Writing writing = {store};

    add_line(app, &writing, stack, newest);
    add_plan(app, &writing, plan);
    if (advice->build)
        add_advice(app, &writing, advice);
    list_row(app, app->lines,
             json_pack("{sI sI sb so? sb}", "job", (json_int_t)stack->job->id, "build",
                       (json_int_t)newest->id, "main", is_main_group, "group",
                       json_string_nocheck(stack->line->group), "too_little_history",
                       bt_line_commits_needed(stack->line) > 0));
    return finish(&writing, error);
}

static void add_list(Writing *writing, const char *member, json_t *list)
{
    bt_json_append(bt_json_next(writing->object, member), list);
    json_array_clear(list);
}

/* In a file of their own, which few pages need. */
static void add_step_changes(BtApp *app, Writing *writing)
{
    begin_file(app, writing, "steps", 0);
    add_view(writing, "changes", "changes",
             BT_CHOICES("project", app->project, "branch", app->branch, "limit", MOST_STEP_CHANGES,
                        "step", "build", "step", "section", "step", "target", "step", "command",
                        "step", "test", "step", "header", "step", "template"));
    end_file(app, writing);
}

static void add_pipelines(BtApp *app, Writing *writing)
{
    begin_file(app, writing, "pipelines", 0);
    add_view(writing, "pipelines", "pipelines",
             BT_CHOICES("project", app->project, "branch", app->branch, "limit", MOST_PIPELINES));
    add_view(writing, "minutes", "minutes", BT_CHOICES("project", app->project));
    end_file(app, writing);
}

bool bt_app_end_store(BtApp *app, BtStore *store, BtReaders *readers, const GPtrArray *known,
                      GError **error)
{
    const char *const *choice = BT_CHOICES("project", app->project, "branch", app->branch);
    Writing writing = {store, known};

    if (!add_what_fits(app, readers, error))
        return false;
    begin_file(app, &writing, "store", 0);
    add_view(&writing, "metrics", "metrics", BT_CHOICES(NULL));
    add_view(&writing, "jobs", "jobs", choice);
    add_view(&writing, "changes", "changes", choice);
    add_list(&writing, "lines", app->lines);
    add_list(&writing, "builds", app->detailed);
    add_list(&writing, "advised", app->advised);
    add_list(&writing, "comparisons", app->compared);
    end_file(app, &writing);
    add_step_changes(app, &writing);
    add_pipelines(app, &writing);
    app->stores++;
    return finish(&writing, error);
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

    if (g_mkdir_with_parents(folder, 0777) != 0)
        return bt_fail_errno(error, "cannot make the folder %s", folder);
    bt_file_remove_drafts(folder, "*");
    for (const BtWebFile *file = bt_web_files; file->name; file++) {
        if (!write_file(folder, file->name, file->bytes, (size_t)(file->end - file->bytes), error))
            return false;
    }
    return write_file(folder, "site.js", site, strlen(site), error) &&
           bt_data_files_write(app->files, data, error);
}
