#include "pages/app.h"

#include "base/file.h"
#include "base/spool.h"
#include "formats/json_write.h"
#include "model/metric.h"
#include "pages/rows.h"
#include "pages/web.h"
#include "views/changes/findings.h"
#include "views/stack_view.h"
#include "views/table.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

/* Of each job that has more than sections; of others the newest is enough. */
enum { BUILDS_IN_DETAIL = 4 };
/* A job's largest changes get a comparison, with the first rows of each kind of step. */
enum { CHANGES_COMPARED = 10, ROWS_COMPARED = 200 };
#define DATA_NAME "^\\d+-(store|steps|line|build|compare-\\d+)-\\d+\\.js$"
#define MOST_STEP_CHANGES "5000"

struct BtApp {
    const char *project, *branch;
    int stores;
    GMutex lock;       /* of what follows */
    BtSpool *contents; /* of all files, so that they take little memory and one descriptor */
    GHashTable *files; /* a name under data/ to its Extent */
    /* The current store's lines, builds and pairs of builds that have a file; as rows. */
    json_t *lines, *detailed, *compared;
};

typedef struct {
    int64_t offset;
    size_t size;
} Extent;

/* One file: a call that hands over an object with an array of rows for each view. */
typedef struct {
    BtStore *store;
    char *stem;
    BtJsonWriter *object;
    GError *failure;
} Writing;

BtApp *bt_app_new(const char *project, const char *branch)
{
    BtApp *app = g_new(BtApp, 1);

    *app = (BtApp){project,
                   branch,
                   .contents = bt_spool_new(),
                   .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   .lines = json_array(),
                   .detailed = json_array(),
                   .compared = json_array()};
    g_mutex_init(&app->lock);
    return app;
}

void bt_app_free(BtApp *app)
{
    g_mutex_clear(&app->lock);
    bt_spool_free(app->contents);
    g_hash_table_unref(app->files);
    json_decref(app->lines);
    json_decref(app->detailed);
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

/* The JSON goes into a string, to be parsed: as a literal it would lose a member named __proto__.
 */
static GString *script_of(const char *stem, const GString *json)
{
    GString *script = g_string_sized_new(json->len + json->len / 16);

    g_string_printf(script, "buildtrendFile(\"%s\", JSON.parse('", stem);
    for (const char *at = json->str; *at;) {
        size_t plain = strcspn(at, "\\'\n");
        g_string_append_len(script, at, (gssize)plain);
        at += plain;
        if (*at)
            g_string_append_c(g_string_append_c(script, '\\'), *at++);
    }
    return g_string_append(script, "'));\n");
}

static void end_file(BtApp *app, Writing *writing)
{
    g_autofree char *stem = writing->stem;
    g_autoptr(GString) json = bt_json_end(writing->object);
    g_autoptr(GString) text = script_of(stem, json);
    Extent *extent = g_new(Extent, 1);

    g_mutex_lock(&app->lock);
    *extent = (Extent){bt_spool_size(app->contents), text->len};
    g_hash_table_insert(app->files, g_strconcat(stem, ".js", NULL), extent);
    if (!writing->failure)
        bt_spool_write(app->contents, text->str, text->len, &writing->failure);
    g_mutex_unlock(&app->lock);
}

static bool finish(const Writing *writing, GError **error)
{
    if (writing->failure)
        g_propagate_error(error, writing->failure);
    return !writing->failure;
}

/* The view's rows as `member`, and its reason for having none as `member`_hint. */
static void add_view(Writing *writing, const char *member, const char *name,
                     const char *const *pairs)
{
    g_autofree char *hint = NULL;

    if (!writing->failure)
        bt_append_view(bt_json_next(writing->object, member), writing->store, name, pairs, &hint,
                       &writing->failure);
    if (!hint)
        return;
    g_autofree char *key = g_strconcat(member, "_hint", NULL);
    g_autofree char *valid = g_utf8_make_valid(hint, -1);
    g_autoptr(json_t) rows = json_pack("[{ss}]", "text", valid);
    bt_json_append(bt_json_next(writing->object, key), rows);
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

static void add_build(BtApp *app, Writing *writing, const BtBuild *build, bool in_detail)
{
    static const char *const views[] = {"builds", "sections", "summary",     "targets", "commands",
                                        "tests",  "headers",  "diagnostics", "inputs"};
    g_autofree char *id = g_strdup_printf("%" PRId64, build->id);

    begin_file(app, writing, "build", build->id);
    for (size_t i = 0; i < (in_detail ? G_N_ELEMENTS(views) : 3); i++)
        add_view(writing, views[i], views[i], BT_CHOICES("build", id, "columns", "all"));
    end_file(app, writing);
    list_row(app, app->detailed, json_pack("{sI}", "id", (json_int_t)build->id));
}

/* Writes the first rows of each kind, and as `cut` the kinds that had more.
 * `compare` gives a kind's rows together, largest first. */
static void add_first_rows(Writing *writing, const char *const *pairs)
{
    g_autoptr(json_t) all =
        writing->failure ? NULL : bt_view_rows(writing->store, "compare", pairs, &writing->failure);
    g_autoptr(json_t) kept = json_array();
    g_autoptr(json_t) cut = json_array();
    const char *step = NULL;
    size_t index, count = 0;
    json_t *row;

    json_array_foreach(all, index, row)
    {
        count = bt_equal(bt_json_text(row, "step"), step) ? count + 1 : 1;
        step = bt_json_text(row, "step");
        if (count <= ROWS_COMPARED)
            json_array_append(kept, row);
        else if (count == ROWS_COMPARED + 1)
            json_array_append_new(cut, json_pack("{ss}", "step", step));
    }
    bt_json_append(bt_json_next(writing->object, "compare"), kept);
    bt_json_append(bt_json_next(writing->object, "cut"), cut);
}

typedef struct {
    int64_t base, build;
    bool whole;
} Pair;

/* Whether the base is the build before, which is the default. */
static bool is_adjacent(const BtStack *stack, Pair pair)
{
    for (guint i = 0; i < stack->points->len; i++) {
        if (bt_stack_point(stack, i)->build->id != pair.build)
            continue;
        const BtStackPoint *previous = bt_stack_latest(stack, bt_stack_point(stack, i));
        return previous && previous->build->id == pair.base;
    }
    return false;
}

static void add_comparison(BtApp *app, Writing *writing, const BtStack *stack, Pair pair)
{
    g_autofree char *base = g_strdup_printf("%" PRId64, pair.base);
    g_autofree char *build = g_strdup_printf("%" PRId64, pair.build);
    g_autofree char *kind = g_strconcat("compare-", base, NULL);
    const char *const *pairs = BT_CHOICES("base", base, "build", build);

    begin_file(app, writing, kind, pair.build);
    if (pair.whole)
        add_view(writing, "compare", "compare", pairs);
    else
        add_first_rows(writing, pairs);
    end_file(app, writing);
    list_row(app, app->compared,
             json_pack("{sI sI sb}", "base", (json_int_t)pair.base, "build", (json_int_t)pair.build,
                       "adjacent", is_adjacent(stack, pair)));
}

static void want_pair(GArray *pairs, Pair pair)
{
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *other = &g_array_index(pairs, Pair, i);
        if (other->base == pair.base && other->build == pair.build)
            return;
    }
    g_array_append_val(pairs, pair);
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

static void add_line(BtApp *app, Writing *writing, const BtStack *stack, const BtBuild *newest,
                     const GPtrArray *findings)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, newest->id);
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(Pair));
    bool has_more = false;

    for (guint i = 0; i < stack->line->builds->len; i++) {
        const BtBuild *build = stack->line->builds->pdata[i];
        has_more |= build->commands + build->tests + build->targets > 0;
    }
    begin_file(app, writing, "line", newest->id);
    add_sections(writing, stack);
    for (const char *const *by = BT_CHOICES("label", "type"); has_more && *by; by++)
        add_view(writing, *by, "stack",
                 BT_CHOICES("build", id, "by", *by, "branch", app->branch, "group", newest->group));
    add_other_series(app, writing, newest, id);
    end_file(app, writing);

    for (guint i = 0; i < MIN(stack->points->len, has_more ? BUILDS_IN_DETAIL : 1); i++) {
        const BtStackPoint *point = bt_stack_point(stack, stack->points->len - 1 - i);
        const BtStackPoint *previous = bt_stack_latest(stack, point);

        add_build(app, writing, point->build, has_more);
        if (previous)
            want_pair(pairs, (Pair){previous->build->id, point->build->id, true});
    }
    for (guint i = 0; i < MIN(findings->len, CHANGES_COMPARED); i++) {
        const BtFindingRow *finding = findings->pdata[i];
        want_pair(pairs, (Pair){finding->previous_build_id, finding->build_id});
    }
    for (guint i = 0; i < pairs->len; i++)
        add_comparison(app, writing, stack, g_array_index(pairs, Pair, i));
}

bool bt_app_add_line(BtApp *app, BtStore *store, const BtStack *stack, bool is_main_group,
                     const GPtrArray *findings, GError **error)
{
    const BtBuild *newest = bt_stack_point(stack, stack->points->len - 1)->build;
    Writing writing = {store};

    add_line(app, &writing, stack, newest, findings);
    list_row(app, app->lines,
             json_pack("{sI sI sb so?}", "job", (json_int_t)stack->job->id, "build",
                       (json_int_t)newest->id, "main", is_main_group, "group",
                       json_string_nocheck(stack->line->group)));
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

bool bt_app_end_store(BtApp *app, BtStore *store, GError **error)
{
    const char *const *choice = BT_CHOICES("project", app->project, "branch", app->branch);
    Writing writing = {store};

    begin_file(app, &writing, "store", 0);
    add_view(&writing, "metrics", "metrics", BT_CHOICES(NULL));
    add_view(&writing, "jobs", "jobs", choice);
    add_view(&writing, "changes", "changes", choice);
    add_list(&writing, "lines", app->lines);
    add_list(&writing, "builds", app->detailed);
    add_list(&writing, "comparisons", app->compared);
    end_file(app, &writing);
    add_step_changes(app, &writing);
    app->stores++;
    return finish(&writing, error);
}

static bool write_file(const char *folder, const char *name, const void *bytes, size_t size,
                       GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return bt_file_replace(path, bytes, size, false, error);
}

static bool write_data(const BtApp *app, const char *folder, GError **error)
{
    GHashTableIter each;
    void *name, *value;

    for (g_hash_table_iter_init(&each, app->files); g_hash_table_iter_next(&each, &name, &value);) {
        const Extent *extent = value;
        g_autoptr(GString) text =
            bt_spool_slice(app->contents, extent->offset, extent->size, error);
        if (!text || !write_file(folder, name, text->str, text->len, error))
            return false;
    }
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *found; listing && (found = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, found, NULL);
        if (!g_hash_table_contains(app->files, found) &&
            g_regex_match_simple(DATA_NAME, found, G_REGEX_RAW, 0) && g_unlink(path) != 0)
            return bt_fail_errno(error, "cannot remove %s", path);
    }
    return true;
}

bool bt_app_write(const BtApp *app, const char *site_folder, GError **error)
{
    g_autofree char *folder = g_build_filename(site_folder, "app", NULL);
    g_autofree char *data = g_build_filename(folder, "data", NULL);
    g_autofree char *site = g_strdup_printf("window.buildtrendSite = {stores: %d};\n", app->stores);

    if (g_mkdir_with_parents(data, 0777) != 0)
        return bt_fail_errno(error, "cannot make the folder %s", data);
    bt_file_remove_drafts(folder, "*");
    bt_file_remove_drafts(data, "*");
    for (const BtWebFile *file = bt_web_files; file->name; file++) {
        if (!write_file(folder, file->name, file->bytes, (size_t)(file->end - file->bytes), error))
            return false;
    }
    return write_file(folder, "site.js", site, strlen(site), error) && write_data(app, data, error);
}
