#include "cdash/builds.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/json_read.h"
#include "model/elapsed.h"
#include "store/files.h"
#include "store/steps.h"

#include <inttypes.h>

static const char *const stage_kinds[] = {"update", "configure", "build", "test"};

struct BtCdashBuilds {
    BtStore *store;
    GHashTable *by_id;  /* of the top-level builds, which it owns */
    GPtrArray *results; /* own the stored builds and parts */
};

static void free_build(void *data)
{
    BtCdashBuild *build = data;

    g_ptr_array_unref(build->children);
    g_ptr_array_unref(build->parts);
    g_free(build);
}

BtCdashBuilds *bt_cdash_builds_new(BtStore *store)
{
    BtCdashBuilds *builds = g_new(BtCdashBuilds, 1);

    builds->store = store;
    builds->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_build);
    builds->results = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    return builds;
}

void bt_cdash_builds_free(BtCdashBuilds *builds)
{
    g_hash_table_unref(builds->by_id);
    g_ptr_array_unref(builds->results);
    g_free(builds);
}

static BtCdashBuild *new_build(const BtBuild *stored, BtCdashBuild *parent, const char *subproject)
{
    BtCdashBuild *build = g_new(BtCdashBuild, 1);

    *build = (BtCdashBuild){
        .id = bt_cdash_build_id(stored->id, parent ? parent->children->len + 1 : 0),
        .stored = stored,
        .subproject = subproject,
        .parent = parent,
        .children = g_ptr_array_new_with_free_func(free_build),
        .parts = g_ptr_array_new(),
        .start_ms = parent ? BT_UNKNOWN : stored->start_ms,
        .end_ms = parent ? BT_UNKNOWN : MAX(stored->start_ms, stored->end_ms),
        .configure_errors = -1,
        .configure_warnings = -1,
    };
    if (parent)
        g_ptr_array_add(parent->children, build);
    return build;
}

json_t *bt_cdash_part_details(const BtStoredPart *part)
{
    json_t *details = part ? bt_json_parse_own(part->details) : NULL;

    return details ? details : json_object();
}

/* Old clients give no instants, only whole minutes. */
static double seconds_of(const BtStoredPart *part)
{
    if (bt_known(part->start_ms) && bt_known(part->end_ms))
        return bt_ms_to_seconds(MAX(part->end_ms - part->start_ms, 0));
    g_autoptr(json_t) details = bt_cdash_part_details(part);
    const json_t *minutes = json_object_get(details, "elapsed_minutes");
    return minutes ? CLAMP(json_number_value(minutes), 0, 1e9) * 60 : NAN;
}

static int by_start(const void *a, const void *b)
{
    return BT_COMPARE((*(BtStoredPart *const *)a)->start_ms, (*(BtStoredPart *const *)b)->start_ms);
}

int64_t bt_cdash_elapsed(const GPtrArray *parts, BtCdashStage stage)
{
    g_autoptr(GPtrArray) timed = g_ptr_array_new();
    BtElapsed elapsed = {0};

    for (guint i = 0; i < parts->len; i++) {
        const BtStoredPart *part = parts->pdata[i];
        if ((stage == BT_CDASH_STAGES || bt_equal(part->kind, stage_kinds[stage])) &&
            !isnan(seconds_of(part)))
            g_ptr_array_add(timed, parts->pdata[i]);
    }
    g_ptr_array_sort(timed, by_start);
    for (guint i = 0; i < timed->len; i++) {
        const BtStoredPart *part = timed->pdata[i];
        bt_elapsed_add(&elapsed, part->start_ms, seconds_of(part));
    }
    return timed->len > 0 ? (int64_t)elapsed.seconds : BT_UNKNOWN;
}

static void set_seconds(BtCdashBuild *build)
{
    bool is_stated = !build->parent && !isnan(build->stored->seconds);

    build->total_seconds = is_stated ? (int64_t)MIN(build->stored->seconds, 1e15)
                                     : bt_cdash_elapsed(build->parts, BT_CDASH_STAGES);
    for (BtCdashStage stage = 0; stage < BT_CDASH_STAGES; stage++)
        build->seconds[stage] = build->submitted[stage] ? bt_cdash_elapsed(build->parts, stage) : 0;
}

static void add_part(BtCdashBuild *build, BtStoredPart *part)
{
    g_ptr_array_add(build->parts, part);
    if (bt_known(part->start_ms) &&
        (!bt_known(build->start_ms) || part->start_ms < build->start_ms))
        build->start_ms = part->start_ms;
    build->end_ms = MAX(build->end_ms, part->end_ms);
    for (int stage = 0; stage < BT_CDASH_STAGES; stage++)
        build->submitted[stage] |= bt_equal(part->kind, stage_kinds[stage]);
    if (bt_equal(part->kind, stage_kinds[BT_CDASH_CONFIGURE])) {
        g_autoptr(json_t) details = bt_cdash_part_details(part);
        build->configure_errors =
            MAX(build->configure_errors, 0) + (bt_known(part->exit_code) && part->exit_code != 0);
        build->configure_warnings =
            bt_add_known(MAX(build->configure_warnings, 0),
                         json_integer_value(json_object_get(details, "warnings")));
    }
}

static void set_counts(BtCdashBuild *build, const BtTally *tally)
{
    bool built = build->submitted[BT_CDASH_BUILD], tested = build->submitted[BT_CDASH_TEST];

    build->build_errors = built ? tally->errors : -1;
    build->build_warnings = built ? tally->warnings : -1;
    build->tests_passed = tested ? tally->tests[BT_TEST_PASSED] : -1;
    build->tests_failed = tested ? tally->tests[BT_TEST_FAILED] : -1;
    build->tests_not_run = tested ? tally->tests[BT_TEST_NOT_RUN] : -1;
    build->tallied = true;
}

/* Builds from other formats have the steps of a stage without a part of its kind. */
static void compute_totals(BtCdashBuild *build)
{
    const BtBuild *it = build->stored;

    build->submitted[BT_CDASH_BUILD] |= it->commands > 0 && !build->submitted[BT_CDASH_CONFIGURE];
    build->submitted[BT_CDASH_TEST] |= it->tests > 0;
    set_seconds(build);
    set_counts(build, &(BtTally){.tests = {it->tests - it->tests_failed - it->tests_not_run,
                                           it->tests_failed, it->tests_not_run},
                                 .errors = it->errors,
                                 .warnings = it->warnings});
    for (guint i = 0; i < build->children->len; i++) {
        BtCdashBuild *child = build->children->pdata[i];
        if (!bt_known(child->start_ms))
            child->start_ms = build->start_ms;
        child->end_ms = MAX(child->end_ms, child->start_ms);
        set_seconds(child);
    }
}

/* Takes the parts from index *next on that are the build's own, and skips earlier builds'. */
static BtCdashBuild *assemble(const BtBuild *stored, const GPtrArray *parts, guint *next)
{
    BtCdashBuild *build = new_build(stored, NULL, NULL);
    g_autoptr(GHashTable) children = g_hash_table_new(g_str_hash, g_str_equal);

    for (; *next < parts->len; ++*next) {
        BtStoredPart *part = parts->pdata[*next];
        if (part->build_id > stored->id)
            break;
        if (part->build_id < stored->id)
            continue;
        add_part(build, part);
        for (char **name = part->subprojects; *name; name++) {
            if (!g_hash_table_contains(children, *name))
                g_hash_table_insert(children, *name, new_build(stored, build, *name));
            add_part(g_hash_table_lookup(children, *name), part);
        }
    }
    compute_totals(build);
    return build;
}

static int by_stored_id(const void *a, const void *b)
{
    return (*(BtBuild *const *)a)->id < (*(BtBuild *const *)b)->id ? -1 : 1;
}

GPtrArray *bt_cdash_find_builds(BtCdashBuilds *builds, const BtBuildFilter *filter, GError **error)
{
    g_autoptr(GPtrArray) stored = bt_store_find_builds(builds->store, filter, error);
    g_autoptr(GPtrArray) parts = stored ? bt_store_find_parts(builds->store, filter, error) : NULL;
    guint next_part = 0, known = g_hash_table_size(builds->by_id);

    if (!parts)
        return NULL;
    GPtrArray *found = g_ptr_array_new();
    g_ptr_array_sort(stored, by_stored_id);
    for (guint i = 0; i < stored->len; i++) {
        const BtBuild *it = stored->pdata[i];
        BtCdashBuild *build = g_hash_table_lookup(builds->by_id, &it->id);
        if (!build) {
            build = assemble(it, parts, &next_part);
            g_hash_table_insert(builds->by_id, &build->id, build);
        }
        g_ptr_array_add(found, build);
    }
    if (g_hash_table_size(builds->by_id) > known) {
        g_ptr_array_add(builds->results, g_steal_pointer(&stored));
        g_ptr_array_add(builds->results, g_steal_pointer(&parts));
    }
    return found;
}

BtCdashBuild *bt_cdash_get_build(BtCdashBuilds *builds, int64_t id, GError **error)
{
    int64_t stored_id = bt_cdash_stored_id(id), number = id >> BT_CDASH_CHILD_SHIFT;

    if (id > 0 && stored_id > 0 && !g_hash_table_contains(builds->by_id, &stored_id)) {
        g_autoptr(GPtrArray) found =
            bt_cdash_find_builds(builds, &(BtBuildFilter){.id = stored_id}, error);
        if (!found)
            return NULL;
    }
    BtCdashBuild *parent = id > 0 ? g_hash_table_lookup(builds->by_id, &stored_id) : NULL;
    if (parent && number <= parent->children->len)
        return number ? parent->children->pdata[number - 1] : parent;
    bt_fail(error, BT_ERROR_NOT_FOUND, "there is no build %" PRId64, id);
    return NULL;
}

bool bt_cdash_tally(BtCdashBuilds *builds, BtCdashBuild *build, GError **error)
{
    if (build->tallied)
        return true;

    g_autoptr(GHashTable) tallies = bt_store_tally_subprojects(builds->store, build->stored, error);
    for (guint i = 0; tallies && i < build->parent->children->len; i++) {
        BtCdashBuild *child = build->parent->children->pdata[i];
        const BtTally none = {{0}}, *tally = g_hash_table_lookup(tallies, child->subproject);
        set_counts(child, tally ? tally : &none);
    }
    return tallies != NULL;
}

BtCdashBuild *bt_cdash_owner(BtCdashBuild *parent, const char *subproject)
{
    for (guint i = 0; subproject && i < parent->children->len; i++) {
        BtCdashBuild *child = parent->children->pdata[i];
        if (bt_equal(child->subproject, subproject))
            return child;
    }
    return parent;
}

const BtStoredPart *bt_cdash_last_part(const BtCdashBuild *build, BtCdashStage stage)
{
    for (guint i = build->parts->len; i-- > 0;) {
        const BtStoredPart *part = build->parts->pdata[i];
        if (bt_equal(part->kind, stage_kinds[stage]))
            return part;
    }
    /* Update.xml names no subproject, and counts for all of them. */
    return build->parent && stage == BT_CDASH_UPDATE ? bt_cdash_last_part(build->parent, stage)
                                                     : NULL;
}

char **bt_cdash_labels(const BtCdashBuild *build)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *labels = g_ptr_array_new();

    for (guint i = 0; i < build->parts->len; i++) {
        g_autoptr(json_t) details = bt_cdash_part_details(build->parts->pdata[i]);
        const json_t *list = json_object_get(details, "labels");
        for (size_t j = 0; j < json_array_size(list); j++) {
            const char *label = json_string_value(json_array_get(list, j));
            if (label && !g_hash_table_contains(seen, label)) {
                g_ptr_array_add(labels, g_strdup(label));
                g_hash_table_add(seen, labels->pdata[labels->len - 1]);
            }
        }
    }
    if (labels->len == 0 && build->subproject)
        g_ptr_array_add(labels, g_strdup(build->subproject));
    g_ptr_array_add(labels, NULL);
    return (char **)g_ptr_array_free(labels, false);
}

char *bt_cdash_configure_log(BtStore *store, const BtCdashBuild *build, GError **error)
{
    g_autoptr(GString) joined = g_string_new(NULL);

    for (guint i = 0; i < build->parts->len; i++) {
        const BtStoredPart *part = build->parts->pdata[i];
        if (!bt_equal(part->kind, stage_kinds[BT_CDASH_CONFIGURE]))
            continue;
        g_autofree char *log = bt_store_read_text(store, part->log_blob, error);
        if (!log)
            return NULL;
        g_string_append(joined, log);
    }
    return g_string_free(g_steal_pointer(&joined), false);
}

GHashTable *bt_cdash_site_ids(BtStore *store, GError **error)
{
    g_autoptr(GPtrArray) jobs = bt_store_find_jobs(store, &(BtBuildFilter){0}, error);

    if (!jobs)
        return NULL;
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < jobs->len; i++) {
        const BtJob *job = jobs->pdata[i];
        int64_t *id = g_hash_table_lookup(ids, job->site);
        if (!id) {
            id = g_new(int64_t, 1);
            *id = job->id;
            g_hash_table_insert(ids, g_strdup(job->site), id);
        }
        *id = MIN(*id, job->id);
    }
    return ids;
}
