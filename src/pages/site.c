#include "pages/site.h"

#include "base/file.h"
#include "base/log.h"
#include "base/parallel.h"
#include "pages/app.h"
#include "pages/chart.h"
#include "pages/index.h"
#include "pages/labels.h"
#include "pages/regressions.h"
#include "pages/web.h"

enum { MOST_THREADS = 8, MOST_READERS = 4 };

struct BtSite {
    const BtSiteOptions *options;
    GPtrArray *job_lists; /* own the jobs that the stacks refer to */
    GPtrArray *stacks;
    GPtrArray *findings; /* an array of BtFindingRow for each stack */
    BtApp *app;          /* NULL if the web UI was not built */
};

/* What the store holds of one job. */
typedef struct {
    BtStack *stack;
    GPtrArray *findings;
} Reading;

/* Shared by the threads that read. */
typedef struct {
    const BtSite *site;
    const GPtrArray *jobs;
    Reading *readings;   /* one for each job */
    GAsyncQueue *stores; /* those that no thread is using */
    GError *error;       /* atomic: the first one */
} Readers;

/* Shared by the threads that draw. */
typedef struct {
    const char *folder;
    const BtSiteJob *jobs;
    guint count;
    GError *error; /* atomic: the first one */
} Drawing;

BtSite *bt_site_new(const BtSiteOptions *options)
{
    BtSite *site = g_new(BtSite, 1);

    *site = (BtSite){options, g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                     g_ptr_array_new_with_free_func((GDestroyNotify)bt_stack_free),
                     g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                     bt_web_is_built() ? bt_app_new(options->project, options->branch) : NULL};
    return site;
}

void bt_site_free(BtSite *site)
{
    g_ptr_array_unref(site->findings);
    g_ptr_array_unref(site->stacks);
    g_ptr_array_unref(site->job_lists);
    g_clear_pointer(&site->app, bt_app_free);
    g_free(site);
}

static void keep_first_error(GError **first, GError *error)
{
    if (!g_atomic_pointer_compare_and_exchange(first, NULL, error))
        g_error_free(error);
}

/* Runs on several threads at once, each with a store of its own. */
static bool read_job(BtStore *store, const BtJob *job, const BtSite *site, Reading *reading,
                     GError **error)
{
    const BtSiteOptions *options = site->options;

    reading->stack =
        bt_stack_load(store, job, options->branch, NULL, options->include_failed, error);
    if (!reading->stack)
        return false;
    BtFindingQuery query = {.branch = options->branch, .line = reading->stack->line};
    reading->findings = bt_find_changes(store, job, &query, error);
    return reading->findings &&
           (!site->app || bt_app_add_job(site->app, store, reading->stack, error));
}

static void read_one(void *data, guint index)
{
    Readers *readers = data;
    GError *error = NULL;

    if (g_atomic_pointer_get(&readers->error))
        return;
    bt_progress("Reading job %u of %u", index + 1, readers->jobs->len);
    BtStore *store = g_async_queue_pop(readers->stores);
    if (!read_job(store, readers->jobs->pdata[index], readers->site, &readers->readings[index],
                  &error))
        keep_first_error(&readers->error, error);
    g_async_queue_push(readers->stores, store);
}

static void read_all(Readers *readers, BtStore *store)
{
    guint wanted = MIN(readers->jobs->len, MIN(g_get_num_processors(), MOST_READERS));
    g_autoptr(GPtrArray) twins = g_ptr_array_new_with_free_func((GDestroyNotify)bt_store_close);
    g_autoptr(GAsyncQueue) stores = readers->stores = g_async_queue_new();

    g_async_queue_push(stores, store);
    for (BtStore *twin; twins->len + 1 < wanted && (twin = bt_store_twin(store));) {
        g_ptr_array_add(twins, twin);
        g_async_queue_push(stores, twin);
    }
    bt_parallel(readers->jobs->len, twins->len + 1, read_one, readers);
}

/* Takes over what `reading` holds. */
static void add_reading(BtSite *site, const Reading *reading)
{
    g_autoptr(BtStack) stack = reading->stack;
    g_autoptr(GPtrArray) findings = reading->findings;

    if (!findings)
        return;
    if (stack->points->len > 0) {
        g_ptr_array_add(site->findings, g_steal_pointer(&findings));
        g_ptr_array_add(site->stacks, g_steal_pointer(&stack));
    } else if (!site->options->branch) {
        g_autofree char *label = bt_job_label(stack->job);
        bt_note("%s has no builds on %s; --branch draws another branch", label,
                stack->line->branch);
    }
}

bool bt_site_add_store(BtSite *site, BtStore *store, GError **error)
{
    GPtrArray *jobs =
        bt_store_find_jobs(store, &(BtBuildFilter){.project = site->options->project}, error);

    if (!jobs)
        return false;
    g_ptr_array_add(site->job_lists, jobs);
    g_autofree Reading *readings = g_new0(Reading, jobs->len + 1);
    Readers readers = {site, jobs, readings};

    read_all(&readers, store);
    for (guint i = 0; i < jobs->len; i++)
        add_reading(site, &readings[i]);
    if (readers.error)
        g_propagate_error(error, readers.error);
    return !readers.error && (!site->app || bt_app_end_store(site->app, store, error));
}

guint bt_site_job_count(const BtSite *site)
{
    return site->stacks->len;
}

static bool write_file(const char *folder, const char *name, const char *extension,
                       const GString *content, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", folder, name, extension);
    return bt_file_replace(path, content->str, content->len, false, error);
}

static bool write_chart(const char *folder, const BtSiteJob *job, GError **error)
{
    g_autoptr(BtScene) scene = bt_chart_lay_out(job->layers, job->headlines);
    g_autoptr(GString) buffer = g_string_new(NULL);

    bt_append_svg(buffer, scene);
    return write_file(folder, job->slug, "svg", buffer, error) &&
           bt_append_png(g_string_truncate(buffer, 0), scene, error) &&
           write_file(folder, job->slug, "png", buffer, error);
}

static void draw(void *data, guint index)
{
    Drawing *drawing = data;
    GError *error = NULL;

    if (g_atomic_pointer_get(&drawing->error))
        return;
    bt_progress("Drawing chart %u of %u", index + 1, drawing->count);
    if (!write_chart(drawing->folder, &drawing->jobs[index], &error))
        keep_first_error(&drawing->error, error);
}

static bool write_charts(const char *folder, const BtSiteJob *jobs, guint count, GError **error)
{
    Drawing drawing = {.folder = folder, .jobs = jobs, .count = count};

    bt_parallel(count, MIN(g_get_num_processors(), MOST_THREADS), draw, &drawing);
    bt_progress_clear();
    if (drawing.error)
        g_propagate_error(error, drawing.error);
    return !drawing.error;
}

/* A job that is in both the history and the store has two charts. */
static char *claim_slug(GHashTable *taken, const BtJob *job)
{
    g_autofree char *plain = bt_job_slug(job);
    char *slug = g_strdup(plain);

    for (int number = 2; g_hash_table_contains(taken, slug); number++) {
        g_free(slug);
        slug = g_strdup_printf("%s-%d", plain, number);
    }
    g_hash_table_add(taken, slug);
    return slug;
}

bool bt_site_write(const BtSite *site, const char *folder, GError **error)
{
    guint count = site->stacks->len;
    g_autoptr(BtPalette) palette = bt_palette_new(site->stacks);
    g_autoptr(GHashTable) slugs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree BtSiteJob *jobs = g_new(BtSiteJob, count + 1);
    g_autoptr(GString) page = g_string_new(NULL);
    g_autoptr(GString) feed = g_string_new(NULL);

    for (guint i = 0; i < count; i++) {
        const BtStack *stack = site->stacks->pdata[i];
        jobs[i] =
            (BtSiteJob){bt_layers_new(stack, palette, site->options->last),
                        claim_slug(slugs, stack->job), bt_headlines(site->findings->pdata[i])};
    }
    bt_append_index(page, jobs, count, site->options->history_file);
    bt_append_feed(feed, jobs, count);
    /* The page goes last, so that it never refers to a chart that is not there. */
    bool ok = write_charts(folder, jobs, count, error) &&
              (!site->app || bt_app_write(site->app, folder, error)) &&
              write_file(folder, "feed", "xml", feed, error) &&
              write_file(folder, "index", "html", page, error);

    for (guint i = 0; i < count; i++) {
        bt_layers_free(jobs[i].layers);
        g_ptr_array_unref(jobs[i].headlines);
    }
    return ok;
}
