#include "pages/app.h"

#include "base/file.h"
#include "base/spool.h"
#include "pages/web.h"
#include "views/stack_view.h"
#include "views/table.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

/* Of each job that has more than sections; of others the newest is enough. */
enum { BUILDS_IN_DETAIL = 4 };

struct BtApp {
    const char *project, *branch;
    int stores;
    GMutex lock;       /* of what follows */
    BtSpool *contents; /* of all files, so that they take little memory and one descriptor */
    GHashTable *files; /* a name under data/ to its Extent */
    GString *detailed; /* the current store's builds that have a file, as rows */
};

typedef struct {
    int64_t offset;
    size_t size;
} Extent;

/* One file: a call that hands over an object with an array of rows for each view. `text` has the
 * object so far, as JSON. */
typedef struct {
    BtStore *store;
    char *stem;
    GString *text;
    GError *failure;
} Writing;

BtApp *bt_app_new(const char *project, const char *branch)
{
    BtApp *app = g_new(BtApp, 1);

    *app = (BtApp){project, branch, .contents = bt_spool_new(),
                   .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                   .detailed = g_string_new(NULL)};
    g_mutex_init(&app->lock);
    return app;
}

void bt_app_free(BtApp *app)
{
    g_mutex_clear(&app->lock);
    bt_spool_free(app->contents);
    g_hash_table_unref(app->files);
    g_string_free(app->detailed, true);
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
    writing->text = g_string_new("{");
}

static void put_member(Writing *writing, const char *name)
{
    g_string_append_printf(writing->text, "%s\"%s\":", writing->text->len > 1 ? "," : "", name);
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
    g_autoptr(GString) json = g_string_append_c(writing->text, '}');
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

/* `pairs` are names and values, of which a NULL one is left out. With a `stack`, its rows are taken
 * as they are. A view that finds nothing has no rows. */
static void add_view(Writing *writing, const char *member, const char *name,
                     const char *const *pairs, const BtStack *stack)
{
    const BtView *view = bt_view_find(name);
    g_autoptr(BtParams) params = bt_params_new("");
    BtViewOutput output = {append, writing->text, "json"};
    GError **error = &writing->failure;

    bt_view_declare_params(view, params);
    for (; *pairs; pairs += 2)
        bt_params_add(params, pairs[0], pairs[1], NULL);
    put_member(writing, member);
    if (stack && !*error) {
        g_autoptr(BtTable) table = bt_table_new(view->columns, params, &output, error);
        bt_stack_add_rows(table, stack);
        bt_table_finish(table, error);
    } else if (!*error && !bt_view_run(view, writing->store, params, &output, error) &&
               (*error)->code == BT_ERROR_NOT_FOUND) {
        g_clear_error(error);
        g_string_append(writing->text, "[]");
    }
}

static void add_build(BtApp *app, Writing *writing, const BtBuild *build, bool in_detail)
{
    static const char *const views[] = {"builds", "sections", "summary",     "targets", "commands",
                                        "tests",  "headers",  "diagnostics", "compare"};
    g_autofree char *id = g_strdup_printf("%" PRId64, build->id);

    begin_file(app, writing, "build", build->id);
    for (size_t i = 0; i < (in_detail ? G_N_ELEMENTS(views) : 3); i++)
        add_view(writing, views[i], views[i], BT_CHOICES("build", id, "columns", "all"), NULL);
    end_file(app, writing);
}

static void add_job(BtApp *app, Writing *writing, const BtStack *stack)
{
    const BtBuild *newest = bt_stack_point(stack, stack->points->len - 1)->build;
    g_autofree char *id = g_strdup_printf("%" PRId64, newest->id);
    bool has_more = false;

    for (guint i = 0; i < stack->line->builds->len; i++) {
        const BtBuild *build = stack->line->builds->pdata[i];
        has_more |= build->commands + build->tests + build->targets > 0;
    }
    begin_file(app, writing, "job", stack->job->id);
    add_view(writing, "section", "stack", BT_CHOICES(NULL), stack);
    for (const char *const *by = BT_CHOICES("label", "type"); has_more && *by; by++)
        add_view(writing, *by, "stack", BT_CHOICES("build", id, "by", *by, "branch", app->branch),
                 NULL);
    end_file(app, writing);

    for (guint i = 0; i < MIN(stack->points->len, has_more ? BUILDS_IN_DETAIL : 1); i++) {
        const BtBuild *build = bt_stack_point(stack, stack->points->len - 1 - i)->build;
        add_build(app, writing, build, has_more);
        g_mutex_lock(&app->lock);
        g_string_append_printf(app->detailed, "%s{\"id\":%" PRId64 "}",
                               app->detailed->len ? "," : "", build->id);
        g_mutex_unlock(&app->lock);
    }
}

bool bt_app_add_job(BtApp *app, BtStore *store, const BtStack *stack, GError **error)
{
    Writing writing = {store};

    if (stack->points->len > 0)
        add_job(app, &writing, stack);
    return finish(&writing, error);
}

bool bt_app_end_store(BtApp *app, BtStore *store, GError **error)
{
    const char *const *choice = BT_CHOICES("project", app->project, "branch", app->branch);
    Writing writing = {store};

    begin_file(app, &writing, "store", 0);
    add_view(&writing, "jobs", "jobs", choice, NULL);
    add_view(&writing, "changes", "changes", choice, NULL);
    put_member(&writing, "builds");
    g_string_append_printf(writing.text, "[%s]", app->detailed->str);
    end_file(app, &writing);
    g_string_truncate(app->detailed, 0);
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
        if (g_pattern_match_simple("*-*-*.js", found) && !g_hash_table_contains(app->files, found))
            g_unlink(path);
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
    for (const BtWebFile *file = bt_web_files; file->name; file++) {
        if (!write_file(folder, file->name, file->bytes, (size_t)(file->end - file->bytes), error))
            return false;
    }
    return write_file(folder, "site.js", site, strlen(site), error) && write_data(app, data, error);
}
