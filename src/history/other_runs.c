#include "history/other_runs.h"

#include "base/each.h"
#include "formats/json_write.h"
#include "formats/timings.h"

enum { MOST_RUNS = 200 }; /* `first_ts` still tells that there were earlier ones */

typedef struct {
    json_t *json;
    BtTimings *timings;
    char *text;
} Run;

static void clear_run(void *data)
{
    Run *run = data;

    json_decref(run->json);
    bt_timings_free(run->timings);
    g_free(run->text);
}

static void add_run(GArray *runs, const json_t *record)
{
    static const char *const kept[] = {
        "ts",          "total_seconds",   "queue_seconds", "exit_code", "incomplete",
        "pipeline_id", "top_pipeline_id", "job_id",        "branch",    "source"};
    g_autoptr(json_t) json = json_pack("{s[]}", "sections");

    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        if (json_object_get(record, kept[i]))
            json_object_set(json, kept[i], json_object_get(record, kept[i]));
    }
    BtTimings *timings = bt_timings_from_json(json, NULL);
    json_object_del(json, "sections");
    if (timings)
        g_array_append_vals(runs, &(Run){json_incref(json), timings, bt_json_dump(json)}, 1);
}

static void add_other_runs(GArray *runs, const json_t *record)
{
    const json_t *list = json_object_get(record, "other_runs");

    for (size_t i = 0; i < json_array_size(list); i++)
        add_run(runs, json_array_get(list, i));
}

static bool both_differ(const char *a, const char *b)
{
    return a && b && !bt_equal(a, b);
}

/* Two sources do not agree on when a run started. */
static bool is_same_run(const BtTimings *a, const BtTimings *b)
{
    return !both_differ(a->part.pipeline_id, b->part.pipeline_id) &&
           (a->source == b->source ? a->part.start_ms == b->part.start_ms
                                   : !both_differ(a->job_id, b->job_id));
}

static int most_trusted_first(const void *a, const void *b)
{
    const Run *left = a, *right = b;
    int order = BT_COMPARE(left->timings->source, right->timings->source);

    order = order ? order : right->timings->part.finishes - left->timings->part.finishes;
    order = order ? order : BT_COMPARE(json_object_size(right->json), json_object_size(left->json));
    return order ? order : strcmp(right->text, left->text);
}

static int oldest_first(const void *a, const void *b)
{
    const Run *left = *(Run *const *)a, *right = *(Run *const *)b;
    int order = BT_COMPARE(left->timings->part.start_ms, right->timings->part.start_ms);

    return order ? order : strcmp(left->text, right->text);
}

static gboolean is_listed(const void *listed, const void *run)
{
    return is_same_run(((const Run *)listed)->timings, ((const Run *)run)->timings);
}

bool bt_other_runs_merge(json_t *winner, const json_t *loser)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Run));
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    g_autoptr(json_t) list = json_array();

    g_array_set_clear_func(runs, clear_run);
    add_run(runs, winner);
    add_run(runs, loser);
    add_other_runs(runs, winner);
    add_other_runs(runs, loser);
    if (runs->len < 2)
        return false;
    qsort(&g_array_index(runs, Run, 1), runs->len - 1, sizeof(Run), most_trusted_first);
    BT_EACH (Run, run, runs) {
        if (!g_ptr_array_find_with_equal_func(distinct, run, is_listed, NULL))
            g_ptr_array_add(distinct, run);
    }
    g_ptr_array_remove_index(distinct, 0); /* the winner */
    g_ptr_array_sort(distinct, oldest_first);
    for (guint i = distinct->len - MIN(distinct->len, MOST_RUNS); i < distinct->len; i++)
        json_array_append(list, ((Run *)distinct->pdata[i])->json);

    const json_t *held = json_object_get(winner, "other_runs");
    g_autofree char *before = held ? bt_json_dump(held) : NULL, *after = bt_json_dump(list);
    if (bt_equal(bt_or(before, "[]"), after))
        return false;
    json_object_set(winner, "other_runs", list);
    return true;
}
