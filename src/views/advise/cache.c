/* Misses of the compiler cache that no edit explains. The build is compared with the job's last
 * two. */
#include "views/advise/advice.h"

#include "base/each.h"
#include "base/text.h"
#include "report/cache_advice.h"
#include "views/changes/load.h"

enum { BUILDS_SEARCHED = 1000, EARLIER_BUILDS = 2 };

static bool misses_matter(const BtAdviser *adviser)
{
    double seconds = 0;

    for (guint i = 0; i < adviser->work->count; i++) {
        const BtWorkItem *item = &adviser->work->items[i];
        if (item->evidence && item->evidence->cache == BT_CACHE_MISS)
            seconds += fmax(bt_work_cpu_seconds(item), bt_ms_to_seconds(MAX(item->duration_ms, 0)));
    }
    return seconds >= fmin(adviser->least_cpu_seconds, adviser->least_seconds);
}

static const BtBuild *first_build(const GArray *sources)
{
    return g_array_index(sources, BtColumnSource, 0).builds[0];
}

/* The builds that will have filled the cache: those of its branch, and of the default one. */
static void prepend_earlier(GArray *sources, const BtAdviser *adviser, const GPtrArray *builds,
                            const char *default_branch)
{
    const BtBuild *build = adviser->build;
    const char *branch = build->branch;

    for (int pass = 0; pass < 2; pass++, branch = default_branch) {
        for (guint i = 0; i < builds->len && sources->len <= EARLIER_BUILDS; i++) {
            BtBuild *const *at = (BtBuild *const *)&builds->pdata[i];
            const BtBuild *it = *at, *next = first_build(sources);
            bool is_earlier = it->start_ms < next->start_ms ||
                              (it->start_ms == next->start_ms && it->id < next->id);
            /* Two runs of one commit do not show what changes with each commit. */
            bool repeats = next != build && it->commit && bt_equal(it->commit, next->commit);
            if (is_earlier && !repeats && it->commands > 0 && !it->pruned && !it->failed &&
                bt_equal(it->branch, branch))
                g_array_prepend_vals(sources, &(BtColumnSource){adviser->store, at, 1}, 1);
        }
    }
}

static bool differ(const char *folder, const char *other)
{
    return folder && other && !bt_equal(folder, other);
}

static void add_advice(BtAdviser *adviser, const BtJobHistory *history, const BtCacheUse *use,
                       const BtMisses *misses)
{
    const BtWork *work = adviser->work;
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree double *saved = g_new0(double, work->count);
    g_autofree char *explanation = bt_describe_cache_advice(use, misses);
    double total = 0;

    BT_EACH (const guint, row, misses->rows)
        g_hash_table_add(keys, (char *)bt_step_info(history, BT_STEP_COMMAND, *row)->key);
    for (guint i = 0; i < work->count; i++) {
        if (g_hash_table_contains(keys, work->items[i].key))
            total += saved[i] = fmax(bt_work_cpu_seconds(&work->items[i]) - use->hit_seconds, 0);
    }
    bt_adviser_add(adviser, (BtAdvice){.kind = "cache",
                                       .key = bt_or(misses->options, bt_or(misses->file, "ccache")),
                                       .file = misses->file,
                                       .saves_cpu_seconds = total,
                                       .saves_seconds = bt_adviser_wall_saving(adviser, saved),
                                       .explanation = explanation});
}

bool bt_advise_cache(BtAdviser *adviser, GError **error)
{
    BtStore *store = adviser->store;
    const BtBuild *build = adviser->build;

    if (!misses_matter(adviser))
        return true;
    g_autoptr(BtJob) job = bt_store_job_of(store, build, error);
    g_autofree char *branch = job ? bt_store_default_branch(store, job->project_id, error) : NULL;
    BtBuildFilter filter = {.job_id = build->job_id, .limit = BUILDS_SEARCHED};
    g_autoptr(GPtrArray) builds = branch ? bt_store_find_builds(store, &filter, error) : NULL;
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(BtColumnSource));
    if (!builds)
        return false;
    g_array_append_vals(sources, &(BtColumnSource){store, (BtBuild *const *)&build, 1}, 1);
    prepend_earlier(sources, adviser, builds, branch);
    if (sources->len == 1)
        return true;

    g_autoptr(BtCommits) commits = bt_commits_new();
    g_autoptr(BtJobHistory) history = bt_commits_add_store(commits, store, job, error)
                                          ? bt_load_columns(sources, 0, "seconds", commits, error)
                                          : NULL;
    if (!history)
        return false;
    const BtBuild *before = g_array_index(sources, BtColumnSource, sources->len - 2).builds[0];
    g_auto(BtCacheUse) use =
        bt_explain_cache_misses(history, differ(build->binary_dir, before->binary_dir) ||
                                             differ(build->source_dir, before->source_dir));
    BT_EACH (const BtMisses, misses, use.misses)
        add_advice(adviser, history, &use, misses);
    return true;
}
