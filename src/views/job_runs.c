#include "views/job_runs.h"

#include "base/each.h"
#include "formats/json_read.h"
#include "formats/timings.h"
#include "views/choice.h"

#include <inttypes.h>

typedef struct {
    BtJobRuns *out;
    GHashTable *records; /* each build's timings part, by the build's id */
    GHashTable *details; /* likewise the latest details of its record */
    GHashTable *starts;  /* a set of "job start" */
} Loading;

/* False if it was known. */
static bool note_start(const Loading *self, const BtBuild *build, int64_t start_ms)
{
    return g_hash_table_add(self->starts,
                            g_strdup_printf("%" PRId64 " %" PRId64, build->job_id, start_ms));
}

static const char *text_of(const Loading *self, const json_t *object, const char *key)
{
    const char *text = bt_json_nonempty(object, key);

    return text ? g_string_chunk_insert_const(self->out->texts, text) : NULL;
}

static int64_t time_of(const json_t *object, const char *key)
{
    double ms = bt_json_number(json_object_get(object, key));

    return ms >= 0 && ms <= BT_MAX_TIME_MS ? (int64_t)ms : BT_UNKNOWN;
}

static double seconds_of(const json_t *object, const char *key)
{
    double seconds = bt_json_number(json_object_get(object, key));

    return seconds >= 0 && seconds <= bt_ms_to_seconds(BT_MAX_TIME_MS) ? seconds : NAN;
}

/* NULL unless the record's details have the key. Most have none that matters here. */
static json_t *details_with(const Loading *self, const BtBuild *build, const char *key)
{
    const char *details = g_hash_table_lookup(self->details, &build->id);

    return details && strstr(details, key) ? bt_json_parse_own(details) : NULL;
}

static void add_build(const Loading *self, const BtBuild *build)
{
    const BtStoredPart *record = g_hash_table_lookup(self->records, &build->id);
    g_autoptr(json_t) details = details_with(self, build, "top_pipeline_id");
    BtJobRun run = {build,
                    true,
                    bt_or(text_of(self, details, "top_pipeline_id"), build->pipeline_id),
                    build->branch,
                    build->start_ms,
                    build->seconds,
                    build->queue_seconds,
                    build->failed,
                    record ? !build->finished
                           : build->lost_records || bt_equal(bt_build_status(build), "unknown")};

    note_start(self, build, record ? record->start_ms : build->start_ms);
    g_array_append_val(self->out->runs, run);
}

/* A store may have them as builds too, and several records may mention one. */
static void add_other_runs(const Loading *self, const BtBuild *build)
{
    g_autoptr(json_t) details = details_with(self, build, "other_runs");
    const json_t *list = json_object_get(details, "other_runs");

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *it = json_array_get(list, i);
        BtJobRun run = {build,
                        false,
                        text_of(self, it, "pipeline_id"),
                        text_of(self, it, "branch"),
                        time_of(it, "start_ms"),
                        seconds_of(it, "seconds"),
                        seconds_of(it, "queue_seconds"),
                        json_is_true(json_object_get(it, "failed"))};

        run.is_cut_off = !json_is_true(json_object_get(it, "finished"));
        if (bt_known(run.start_ms) && note_start(self, build, run.start_ms))
            g_array_append_val(self->out->runs, run);
    }
}

static void add_lost(const Loading *self, const BtBuild *build)
{
    g_autoptr(json_t) details = details_with(self, build, "lost_from_ms");
    BtLostRuns lost = {build, time_of(details, "lost_from_ms"), time_of(details, "lost_until_ms")};

    if (bt_known(lost.start_ms) && lost.end_ms > lost.start_ms &&
        note_start(self, build, lost.start_ms))
        g_array_append_val(self->out->lost, lost);
}

static int by_start(const void *a, const void *b)
{
    const BtJobRun *left = a, *right = b;
    int order = BT_COMPARE(left->start_ms, right->start_ms);

    order = order ? order : strcmp(left->build->site, right->build->site);
    return order ? order : strcmp(left->build->name, right->build->name);
}

BtJobRuns *bt_job_runs_load(const BtViewCall *call, GError **error)
{
    BtBuildFilter choice;

    if (!bt_choice_filter(call->params, &choice, error))
        return NULL;
    BtBuildFilter jobs = {
        .project = choice.project, .group = choice.group, .site = choice.site, .name = choice.name};
    g_autoptr(GPtrArray) builds = bt_store_find_builds(call->store, &jobs, error);
    g_autoptr(GPtrArray) parts = builds ? bt_store_find_parts(call->store, &jobs, error) : NULL;
    if (!parts)
        return NULL;

    g_autoptr(GHashTable) records = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) details = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) starts = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    Loading loading = {g_new(BtJobRuns, 1), records, details, starts};

    *loading.out = (BtJobRuns){g_array_new(false, false, sizeof(BtJobRun)),
                               g_array_new(false, false, sizeof(BtLostRuns)), choice,
                               g_ptr_array_ref(builds), g_string_chunk_new(1024)};
    BT_EACH_POINTER (BtStoredPart, part, parts) {
        if (bt_equal(part->kind, "timings"))
            g_hash_table_insert(records, &part->build_id, part);
        if (bt_equal(part->kind, "timings") || bt_equal(part->kind, BT_OTHER_RUNS))
            g_hash_table_insert(details, &part->build_id, part->details);
    }
    BT_EACH_POINTER (const BtBuild, build, builds)
        add_build(&loading, build);
    BT_EACH_POINTER (const BtBuild, build, builds)
        add_other_runs(&loading, build);
    BT_EACH_POINTER (const BtBuild, build, builds)
        add_lost(&loading, build);
    g_array_sort(loading.out->runs, by_start);
    return loading.out;
}

void bt_job_runs_free(BtJobRuns *runs)
{
    g_array_unref(runs->runs);
    g_array_unref(runs->lost);
    g_ptr_array_unref(runs->builds);
    g_string_chunk_free(runs->texts);
    g_free(runs);
}

bool bt_job_run_is_chosen(const BtJobRun *run, const BtBuildFilter *choice)
{
    int64_t after_ms = run->start_ms - choice->start.start_ms;
    const char *commit = bt_or(run->build->commit, "");

    return (!choice->id || (run->is_own && run->build->id == choice->id)) &&
           (!choice->branch || bt_equal(run->branch, choice->branch)) &&
           (!choice->commit ||
            g_ascii_strncasecmp(commit, choice->commit, strlen(choice->commit)) == 0) &&
           (choice->start.length_ms <= 0 || (after_ms >= 0 && after_ms < choice->start.length_ms));
}
