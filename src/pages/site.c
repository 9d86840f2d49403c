#include "pages/site.h"

#include "base/each.h"
#include "base/file.h"
#include "base/log.h"
#include "base/parallel.h"
#include "pages/app.h"
#include "pages/chart.h"
#include "pages/feed.h"
#include "pages/font.h"
#include "pages/index.h"
#include "pages/labels.h"
#include "pages/latest.h"
#include "pages/leftovers.h"
#include "pages/pipelines.h"
#include "pages/readers.h"
#include "pages/web.h"
#include "views/changes/findings.h"
#include "views/known.h"

enum { MAX_THREADS = 8 };

struct BtSite {
    const BtSiteOptions *options;
    GPtrArray *job_lists; /* own the jobs that the stacks refer to */
    GPtrArray *readings;
    BtApp *app;         /* NULL if the web UI was not built */
    GString *pipelines; /* HTML, a section for each store */
};

/* What the store holds of one job in one group. */
typedef struct {
    BtStack *stack;
    bool is_main;         /* of the job's groups */
    bool is_other_branch; /* only the web UI has it */
    BtJobState state;
    char *label;
    BtLoadedBranch known;
    GPtrArray *findings; /* the BtFindingRow of `known` that are not of steps */
    json_t *comparison;
    BtJobAdvice advice;
    BtJobHealth health;
} Reading;

/* Shared by the threads that read. */
typedef struct {
    const BtSite *site;
    const GPtrArray *list;
    GPtrArray **readings; /* those of each job */
} Jobs;

/* Shared by the threads that draw. */
typedef struct {
    const char *folder;
    const BtSiteJob *jobs;
    guint count;
    GError *error; /* atomic: the first one */
} Drawing;

static void free_reading(void *data)
{
    Reading *reading = data;

    json_decref(reading->comparison);
    bt_job_advice_clear(&reading->advice);
    g_clear_pointer(&reading->findings, g_ptr_array_unref);
    g_clear_pointer(&reading->known.findings, g_ptr_array_unref);
    bt_job_cells_clear(&reading->known.cells);
    g_clear_pointer(&reading->stack, bt_stack_free);
    g_free(reading->label);
    g_free(reading);
}

BtSite *bt_site_new(const BtSiteOptions *options)
{
    BtSite *site = g_new(BtSite, 1);

    *site = (BtSite){options, g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                     g_ptr_array_new_with_free_func(free_reading),
                     bt_web_is_built() ? bt_app_new(options->project, options->branch) : NULL,
                     g_string_new(NULL)};
    return site;
}

void bt_site_free(BtSite *site)
{
    g_ptr_array_unref(site->readings);
    g_ptr_array_unref(site->job_lists);
    g_clear_pointer(&site->app, bt_app_free);
    g_string_free(site->pipelines, true);
    g_free(site);
}

static void keep_first_error(GError **first, GError *error)
{
    if (!g_atomic_pointer_compare_and_exchange(first, NULL, error))
        g_error_free(error);
}

static GPtrArray *without_steps(const GPtrArray *findings)
{
    GPtrArray *rest = g_ptr_array_new();

    BT_EACH_POINTER (BtFindingRow, it, findings) {
        if (!it->of_step)
            g_ptr_array_add(rest, it);
    }
    return rest;
}

/* Takes `branch_history`. */
static bool read_group(BtStore *store, const BtJob *job, BtBranchHistory *branch_history,
                       const BtSite *site, Reading *reading, GError **error)
{
    const BtSiteOptions *options = site->options;
    const BtStack *stack = reading->stack =
        bt_stack_new(store, job, branch_history, options->include_failed, error);

    if (!stack)
        return false;
    BtFindingQuery query = {.branch_history = branch_history, .of_steps = site->app != NULL};
    reading->known =
        (BtLoadedBranch){job->id, branch_history, bt_find_changes(store, job, &query, error),
                         bt_job_cells(branch_history)};
    if (!reading->known.findings)
        return false;
    reading->findings = without_steps(reading->known.findings);
    /* Each comparison would load the branch history again. */
    if (reading->is_main && !options->branch && !reading->is_other_branch)
        bt_branch_history_lend(store, job, branch_history);
    reading->comparison = bt_compare_latest(store, stack, error);
    bool ok = reading->comparison && bt_job_advice_load(&reading->advice, store, stack, error) &&
              (!site->app || bt_app_add_branch_history(
                                 site->app, store, stack,
                                 (BtAppHistoryKind){reading->is_main, reading->is_other_branch},
                                 reading->findings, &reading->advice, error));
    bt_branch_history_lend(NULL, NULL, NULL);
    return ok;
}

/* Runs on several threads at once, each with a store of its own. */
static bool read_job(BtStore *store, const BtJob *job, const BtSite *site, GPtrArray *readings,
                     GError **error)
{
    const char *branch = site->options->branch;
    g_autoptr(BtBranchHistory) branch_history =
        bt_branch_history_load(store, job, branch, NULL, error);
    /* The overview lists a job that is built only on other branches, by its newest build. */
    bool is_other = branch_history && site->app && !branch && branch_history->points->len == 0 &&
                    branch_history->builds->len > 0;
    g_autofree char *other =
        is_other ? g_strdup(((BtBuild *)branch_history->builds->pdata[0])->branch) : NULL;

    if (other) {
        bt_branch_history_free(branch_history);
        branch_history = bt_branch_history_load(store, job, branch = other, NULL, error);
    }
    g_auto(GStrv) groups = branch_history ? g_strdupv(branch_history->groups) : NULL;

    for (guint i = 0; groups && groups[i]; i++) {
        if (!branch_history &&
            !(branch_history = bt_branch_history_load(store, job, branch, groups[i], error)))
            return false;
        Reading *reading = g_new(Reading, 1);
        *reading = (Reading){.is_main = i == 0,
                             .is_other_branch = other != NULL,
                             .label = bt_job_label(job, groups[1] ? groups[i] : NULL)};
        g_ptr_array_add(readings, reading);
        if (!read_group(store, job, g_steal_pointer(&branch_history), site, reading, error))
            return false;
        reading->health = bt_job_health(reading->stack);
        bt_stack_keep_newest(reading->stack, site->options->last);
    }
    while (other && readings->len > 0)
        free_reading(g_ptr_array_remove_index(readings, 0));
    return groups != NULL;
}

static bool read_one(void *data, BtStore *store, guint index, GError **error)
{
    const Jobs *jobs = data;

    bt_progress("Reading job %u of %u", index + 1, jobs->list->len);
    return read_job(store, jobs->list->pdata[index], jobs->site, jobs->readings[index], error);
}

static bool note_undrawn(const BtSite *site, BtStore *store, const BtJob *job, GError **error)
{
    g_autofree char *label = bt_job_label(job, NULL);
    g_autofree char *branch = bt_store_default_branch(store, job->project_id, error);

    if (branch && !site->options->branch)
        bt_note("%s has no builds on %s; --branch draws another branch", label, branch);
    return branch != NULL;
}

bool bt_site_add_store(BtSite *site, BtStore *store, GError **error)
{
    bt_store_mask_reads(store);
    GPtrArray *jobs =
        bt_store_find_jobs(store, &(BtBuildFilter){.project = site->options->project}, error);

    if (!jobs)
        return false;
    g_ptr_array_add(site->job_lists, jobs);
    g_autofree BtJobState *states = bt_store_job_states(store, jobs, error);
    if (!states)
        return false;
    g_autofree GPtrArray **readings = g_new(GPtrArray *, jobs->len + 1);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_autoptr(BtReaders) readers = bt_readers_new(store, jobs->len);

    for (guint i = 0; i < jobs->len; i++)
        readings[i] = g_ptr_array_new();
    bool ok = bt_readers_run(readers, jobs->len, read_one, &(Jobs){site, jobs, readings}, error);
    for (guint i = 0; i < jobs->len; i++) {
        if (readings[i]->len == 0 && ok)
            ok = note_undrawn(site, store, jobs->pdata[i], error);
        BT_EACH_POINTER (Reading, reading, readings[i]) {
            reading->state = states[i];
            g_ptr_array_add(site->readings, reading);
            g_ptr_array_add(known, &reading->known);
        }
        g_ptr_array_unref(readings[i]);
    }
    ok = ok && bt_append_pipelines(site->pipelines, store, site->options->project,
                                   site->options->branch, error);
    return ok && (!site->app || bt_app_end_store(site->app, store, readers, known, error));
}

guint bt_site_job_count(const BtSite *site)
{
    guint count = 0;

    for (guint i = 0; i < site->readings->len; i++)
        count += ((const Reading *)site->readings->pdata[i])->is_main;
    return count;
}

static bool write_file(const char *folder, const char *name, const char *extension,
                       const GString *content, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%s", folder, name, extension);
    return bt_file_replace(path, content->str, content->len, false, error);
}

static bool write_chart(const char *folder, const BtSiteJob *job, GError **error)
{
    g_autoptr(BtScene) scene =
        bt_chart_lay_out(job->layers, BT_CHART_WIDE, job->label, job->findings);
    g_autoptr(BtScene) narrow =
        bt_chart_lay_out(job->layers, BT_CHART_NARROW, job->label, job->findings);
    g_autofree char *narrow_folder = g_build_filename(folder, BT_NARROW_FOLDER, NULL);
    g_autoptr(GString) buffer = g_string_new(NULL);

    if (!bt_file_make_folder(narrow_folder, error))
        return false;
    bt_append_svg(buffer, scene);
    if (!write_file(folder, job->slug, "svg", buffer, error))
        return false;
    bt_append_svg(g_string_truncate(buffer, 0), narrow);
    return write_file(narrow_folder, job->slug, "svg", buffer, error) &&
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

    if (count > 0 && !bt_font_load(error))
        return false;
    bt_parallel(count, MIN(g_get_num_processors(), MAX_THREADS), draw, &drawing);
    bt_progress_clear();
    if (drawing.error)
        g_propagate_error(error, drawing.error);
    return !drawing.error;
}

static void append_feed(GString *out, const BtSiteJob *jobs, guint count)
{
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(BtFeedJob));
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);

    for (const BtSiteJob *it = jobs; it < jobs + count; it++) {
        const BtStack *stack = it->layers->stack;
        char *link = g_strconcat("index.html#", it->slug, NULL);

        g_ptr_array_add(links, link);
        g_array_append_vals(
            listed, &(BtFeedJob){stack->job, it->label, link, it->findings, stack->newest_ms}, 1);
    }
    bt_append_feed(out, listed, "index.html", "");
}

/* A job that is in both the history and the store has two charts. */
static char *claim_slug(GHashTable *taken, const Reading *reading)
{
    const BtStack *stack = reading->stack;
    g_autofree char *plain =
        bt_job_slug(stack->job, reading->is_main ? NULL : stack->branch_history->group);
    char *slug = g_strdup(plain);

    for (int number = 2; g_hash_table_contains(taken, slug); number++) {
        g_free(slug);
        slug = g_strdup_printf("%s-%d", plain, number);
    }
    g_hash_table_add(taken, slug);
    return slug;
}

static int by_state(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return BT_COMPARE(((const BtSiteJob *)a)->state, ((const BtSiteJob *)b)->state);
}

bool bt_site_write(const BtSite *site, const char *folder, GError **error)
{
    guint count = site->readings->len;
    g_autoptr(GPtrArray) stacks = g_ptr_array_new();

    for (guint i = 0; i < count; i++)
        g_ptr_array_add(stacks, ((const Reading *)site->readings->pdata[i])->stack);
    g_autoptr(BtPalette) palette = bt_palette_new(stacks);
    g_autoptr(GHashTable) slugs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree BtSiteJob *jobs = g_new(BtSiteJob, count + 1);
    g_autoptr(GString) page = g_string_new(NULL);
    g_autoptr(GString) feed = g_string_new(NULL);

    for (guint i = 0; i < count; i++) {
        const Reading *it = site->readings->pdata[i];
        jobs[i] = (BtSiteJob){bt_layers_new(it->stack, palette, site->options->last),
                              it->label,
                              claim_slug(slugs, it),
                              it->findings,
                              it->comparison,
                              &it->advice,
                              it->state,
                              it->health};
    }
    /* The sort is stable. */
    g_qsort_with_data(jobs, (int)count, sizeof *jobs, by_state, NULL);
    bt_append_index(page, jobs, count, site->pipelines->str, site->options->history_file);
    append_feed(feed, jobs, count);
    /* The page goes last, so that it never refers to a chart that is not there. */
    bool ok = write_charts(folder, jobs, count, error) &&
              (!site->app || bt_app_write(site->app, folder, error)) &&
              write_file(folder, "feed", "xml", feed, error) &&
              write_file(folder, "index", "html", page, error) &&
              bt_remove_leftovers(folder, slugs, error);

    for (guint i = 0; i < count; i++)
        bt_layers_free(jobs[i].layers);
    return ok;
}
