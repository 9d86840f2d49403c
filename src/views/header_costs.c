#include "views/header_costs.h"

#include "base/digest.h"
#include "base/each.h"
#include "base/text.h"
#include "store/steps.h"

/* How far back the time of a cache hit's compile is looked for. */
enum { MOST_BUILDS = 30, MOST_COMMANDS = 100000 };
/* An earlier command that took this many times as long as the hit was not a cache hit. */
enum { LEAST_FACTOR = 4 };

typedef struct {
    const BtWork *work;
    GHashTable *hits; /* a key to its BtWorkItem */
    double *seconds;
} Search;

static bool take_time(void *context, const BtCommand *command)
{
    Search *search = context;
    const BtWorkItem *hit = g_hash_table_lookup(search->hits, command->key);
    BtWorkItem then = {.cpu_ms = command->cpu_ms, .duration_ms = command->duration_ms};

    if (hit && (!bt_known(command->result) || command->result == 0) &&
        bt_work_cpu_seconds(&then) > LEAST_FACTOR * bt_work_cpu_seconds(hit)) {
        search->seconds[hit - search->work->items] = bt_work_cpu_seconds(&then);
        g_hash_table_remove(search->hits, command->key);
    }
    return g_hash_table_size(search->hits) > 0;
}

static bool search_earlier(BtStore *store, const BtBuild *build, Search *search, GError **error)
{
    BtBuildFilter filter = {.job_id = build->job_id, .limit = MOST_BUILDS};
    int64_t commands = 0;

    filter.start.length_ms = build->start_ms;
    g_autoptr(GPtrArray) builds = bt_store_find_builds(store, &filter, error);
    if (!builds)
        return false;
    BT_EACH_POINTER (const BtBuild, earlier, builds) {
        if (g_hash_table_size(search->hits) == 0 || commands >= MOST_COMMANDS)
            break;
        if (earlier->id == build->id || earlier->pruned)
            continue;
        commands += earlier->commands;
        if (!bt_store_each_command(store, earlier, 0, take_time, search, error))
            return false;
    }
    return true;
}

static bool find_uncached_seconds(BtStore *store, const BtBuild *build, const BtWork *work,
                                  double *seconds, GError **error)
{
    g_autoptr(GHashTable) hits = g_hash_table_new(bt_text_hash, g_str_equal);

    for (guint i = 0; i < work->count; i++) {
        const BtWorkItem *item = &work->items[i];
        bool is_hit = bt_was_cached(item);

        seconds[i] = is_hit || item->failed ? NAN : bt_work_cpu_seconds(item);
        if (is_hit)
            g_hash_table_insert(hits, (char *)item->key, (void *)item);
    }
    return g_hash_table_size(hits) == 0 ||
           search_earlier(store, build, &(Search){work, hits, seconds}, error);
}

typedef struct {
    BtIncludeGraph *graph;
    double *seconds;
} Traced;

static bool take_trace(void *context, const BtHeader *header)
{
    const Traced *traced = context;

    if (header->kind == BT_STEP_HEADER && header->count > 0)
        traced->seconds[bt_find_file(traced->graph, header->key)] =
            header->self_seconds / (double)header->count;
    return true;
}

BtHeaderCosts *bt_load_header_costs(BtStore *store, const BtBuild *build, const BtWork *work,
                                    GError **error)
{
    g_autofree double *seconds = g_new(double, work->count);

    if (!find_uncached_seconds(store, build, work, seconds, error))
        return NULL;
    g_autoptr(BtHeaderCosts) costs = bt_header_costs_new(work, seconds);
    Traced traced = {costs->lines->graph, costs->traced};
    return bt_store_each_header(store, build, take_trace, &traced, error) ? g_steal_pointer(&costs)
                                                                          : NULL;
}
