#include "detail/summary.h"

#include "base/each.h"
#include "formats/timings.h"
#include "store/evidence_summary.h"
#include "store/steps.h"

typedef struct {
    const BtBuild *build;
    json_t *sections;
    GPtrArray *titles; /* of the sections around the next, by depth */
} Listing;

/* Does nothing for an unknown value. */
static void set_seconds(json_t *object, const char *key, double seconds)
{
    if (!isnan(seconds))
        json_object_set_new(object, key, json_real(seconds));
}

static bool add_section(void *context, G_GNUC_UNUSED int64_t build_id, const BtSection *section)
{
    Listing *listing = context;
    json_t *item =
        json_pack("{ss si sn}", "name", section->title, "depth", section->depth, "seconds");

    g_ptr_array_set_size(listing->titles, section->depth);
    if (section->depth > 0)
        bt_json_set_text(item, "parent", listing->titles->pdata[section->depth - 1]);
    g_ptr_array_add(listing->titles, g_strdup(section->title));
    set_seconds(item, "seconds", section->seconds);
    if (bt_known(section->start_ms))
        set_seconds(item, "start",
                    bt_ms_to_seconds(MAX(section->start_ms - listing->build->start_ms, 0)));
    if (section->incomplete)
        json_object_set_new(item, "incomplete", json_true());
    json_array_append_new(listing->sections, item);
    return true;
}

/* A chart's bands for a CTest build. */
static bool add_stages(BtStore *store, Listing *listing, GError **error)
{
    g_autoptr(GPtrArray) parts =
        bt_store_find_parts(store, &(BtBuildFilter){.id = listing->build->id}, error);

    for (guint i = 0; parts && i < parts->len; i++) {
        const BtStoredPart *part = parts->pdata[i];
        int stage = bt_word_index(bt_stage_titles, part->kind);

        if (stage >= 0 && bt_known(part->start_ms) && part->end_ms > part->start_ms)
            add_section(listing, 0,
                        &(BtSection){.title = bt_stage_titles[stage],
                                     .start_ms = part->start_ms,
                                     .seconds = bt_ms_to_seconds(part->end_ms - part->start_ms)});
    }
    return parts != NULL;
}

static json_t *record_of(BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    Listing listing = {build, json_array(), titles};
    g_autoptr(json_t) record =
        json_pack("{si ss sf so}", "schema", BT_TIMINGS_SCHEMA, "source", BT_PACK_SOURCE, "ts",
                  bt_ms_to_seconds(build->start_ms), "sections", listing.sections);
    int64_t exit_code = bt_known(build->exit_code) ? build->exit_code : 0;

    /* A store has "default" where a record has no name. */
    bt_json_set_text(record, "machine", bt_equal(build->site, "default") ? NULL : build->site);
    bt_json_set_text(record, "job", bt_equal(build->name, "default") ? NULL : build->name);
    bt_json_set_text(record, "sha", build->commit);
    bt_json_set_text(record, "branch", build->branch);
    bt_json_set_text(record, "spec", build->spec);
    bt_json_set_text(record, "pipeline_id", build->pipeline_id);
    bt_json_set_text(record, "url", build->url);
    bt_json_set_text(record, "runner", build->runner);
    set_seconds(record, "queue_seconds", build->queue_seconds);
    /* Else it is the time of the commands that happen to be known. */
    if (!build->lost_records || build->sections > 0)
        set_seconds(record, "total_seconds", build->seconds);
    if (bt_equal(bt_build_status(build), "unknown"))
        json_object_set_new(record, "incomplete", json_true());
    else
        json_object_set_new(record, "exit_code",
                            build->failed && !exit_code ? json_null() : json_integer(exit_code));
    bool ok = build->sections > 0 ? bt_store_each_section(store, &(BtBuildFilter){.id = build->id},
                                                          add_section, &listing, error)
                                  : add_stages(store, &listing, error);
    return ok ? g_steal_pointer(&record) : NULL;
}

json_t *bt_summary_new(BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new();

    g_ptr_array_add(builds, (void *)build);
    g_autoptr(GHashTable) summaries = bt_store_find_evidence_summaries(store, builds, error);
    json_t *record = summaries ? record_of(store, build, error) : NULL;
    if (!record)
        return NULL;

    const BtEvidenceSummary *evidence = g_hash_table_lookup(summaries, &build->id);
    int64_t compiled =
        evidence && bt_known(evidence->cache_misses) ? evidence->cache_misses : build->commands;
    return json_pack("{so sI sI}", "record", record, "steps",
                     (json_int_t)build->commands + build->tests, "compiled", (json_int_t)compiled);
}

void bt_summary_add_revision(json_t *record, const BtRevision *revision)
{
    bt_json_set_text(record, "parent_sha", revision->parents);
    bt_json_set_text(record, "subject", revision->subject);
    if (bt_known(revision->time_ms))
        set_seconds(record, "commit_ts", bt_ms_to_seconds(revision->time_ms));
}

void bt_summary_add_part(json_t *record, const BtPart *part)
{
    bt_summary_add_revision(record, &part->revision);
    bt_json_set_text(record, "default_branch", part->default_branch);
    bt_json_set_text(record, "repository_url", part->repository_url);
}
