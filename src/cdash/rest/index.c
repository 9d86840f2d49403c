/* index.php: the builds of a testing day, by group. */
#include "base/number.h"
#include "base/text.h"
#include "cdash/rest/listing.h"
#include "cdash/rest/rest.h"
#include "cdash/rest/values.h"
#include "store/files.h"
#include "store/steps.h"

/* A copy of the build, whose totals may be those of only some of its children. */
typedef BtCdashBuild Row;

static void add_count(int64_t *total, int64_t count)
{
    if (count >= 0)
        *total = bt_add_known(MAX(*total, 0), count);
}

/* Children share parts, whose time and configure are counted once. */
static bool keep_chosen_children(BtListing *listing, Row *row, bool *kept, GError **error)
{
    row->build_errors = row->build_warnings = -1;
    row->tests_passed = row->tests_failed = row->tests_not_run = -1;
    row->configure_errors = row->configure_warnings = -1;
    g_autoptr(GHashTable) configures = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    *kept = false;
    for (guint i = 0; i < row->children->len; i++) {
        BtCdashBuild *child = row->children->pdata[i];
        if (!bt_filter_keeps_subproject(listing->filter, child->subproject))
            continue;
        if (!bt_cdash_tally(listing->builds, child, error))
            return false;
        *kept = true;
        if (g_hash_table_add(configures, (void *)bt_cdash_last_part(child, BT_CDASH_CONFIGURE))) {
            add_count(&row->configure_errors, child->configure_errors);
            add_count(&row->configure_warnings, child->configure_warnings);
        }
        add_count(&row->build_errors, child->build_errors);
        add_count(&row->build_warnings, child->build_warnings);
        add_count(&row->tests_passed, child->tests_passed);
        add_count(&row->tests_failed, child->tests_failed);
        add_count(&row->tests_not_run, child->tests_not_run);
        for (guint k = 0; k < child->parts->len; k++) {
            if (g_hash_table_add(seen, child->parts->pdata[k]))
                g_ptr_array_add(parts, child->parts->pdata[k]);
        }
    }
    for (BtCdashStage stage = BT_CDASH_CONFIGURE; stage < BT_CDASH_STAGES; stage++)
        row->seconds[stage] = bt_cdash_elapsed(parts, stage);
    row->total_seconds = bt_cdash_elapsed(parts, BT_CDASH_STAGES);
    return true;
}

static bool consider(BtListing *listing, BtStore *store, BtCdashBuild *build, GArray *rows,
                     GError **error)
{
    if (!bt_cdash_tally(listing->builds, build, error))
        return false;

    Row row = *build;
    BtSubject subject = {.store = store, .build = &row};
    bool kept = bt_filter_keeps_subproject(listing->filter, build->subproject);
    if (build->children->len && bt_filter_has_kind(listing->filter, BT_FIELD_SUBPROJECTS) &&
        !keep_chosen_children(listing, &row, &kept, error))
        return false;
    if (kept && bt_filter_passes(listing->filter, &subject))
        g_array_append_val(rows, row);
    if (subject.error)
        g_propagate_error(error, subject.error);
    return !subject.error;
}

static int newest_first(const void *a, const void *b)
{
    const Row *left = a, *right = b;

    if (left->start_ms != right->start_ms)
        return left->start_ms > right->start_ms ? -1 : 1;
    return BT_COMPARE(left->id, right->id);
}

static GArray *choose_rows(BtListing *listing, BtStore *store, GHashTable *query, GError **error)
{
    const char *subproject = bt_rest_param(query, "subproject");
    const char *group = bt_rest_param(query, "buildgroup");
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));

    for (guint i = 0; i < listing->found->len; i++) {
        BtCdashBuild *build = listing->found->pdata[i];
        bool of_children = listing->parent || subproject;
        if (group && !bt_equal(group, build->stored->group))
            continue;
        if (!of_children && !consider(listing, store, build, rows, error))
            return NULL;
        for (guint j = 0; of_children && j < build->children->len; j++) {
            BtCdashBuild *child = build->children->pdata[j];
            if ((!subproject || bt_equal(subproject, child->subproject)) &&
                !consider(listing, store, child, rows, error))
                return NULL;
        }
    }
    g_array_sort(rows, newest_first);
    if (listing->limit && listing->limit < rows->len)
        g_array_set_size(rows, (guint)listing->limit);
    return g_steal_pointer(&rows);
}

static json_t *describe_update(const Row *row)
{
    if (!bt_cdash_last_part(row, BT_CDASH_UPDATE))
        return NULL;

    g_autoptr(json_t) details = bt_rest_update_details(row);
    const char *revision = bt_nonempty(bt_json_text(details, "revision"));
    const char *status = bt_or(bt_json_text(details, "status"), "0");
    double seconds = (double)(row->parent ? row->parent : row)->seconds[BT_CDASH_UPDATE];
    g_autofree char *brief =
        revision ? g_utf8_substring(revision, 0, MIN(6, g_utf8_strlen(revision, -1))) : NULL;
    json_int_t files = (json_int_t)json_array_size(json_object_get(details, "files"));
    return json_pack("{so si so so}", "files", brief ? json_string(brief) : json_integer(files),
                     "errors", !bt_equal(status, "0"), "time", bt_rest_duration(seconds),
                     "timefull", bt_rest_real(seconds < 0 ? NAN : seconds / 60));
}

static json_t *describe_stage(int64_t errors, int64_t warnings, int64_t seconds)
{
    return errors < 0 ? NULL
                      : json_pack("{sI sI so so}", "error", (json_int_t)errors, "warning",
                                  (json_int_t)warnings, "time", bt_rest_duration((double)seconds),
                                  "timefull", bt_rest_count(seconds));
}

static json_t *describe_tests(const Row *row, double processor_seconds)
{
    int64_t seconds = row->seconds[BT_CDASH_TEST];

    if (row->tests_passed < 0)
        return NULL;
    return json_pack("{sI sI sI so so so so}", "pass", (json_int_t)row->tests_passed, "fail",
                     (json_int_t)row->tests_failed, "notrun", (json_int_t)row->tests_not_run,
                     "time", bt_rest_duration((double)seconds), "timefull", bt_rest_count(seconds),
                     "procTime", bt_rest_duration(processor_seconds), "procTimeFull",
                     bt_rest_real(processor_seconds));
}

static void set_stage(json_t *build, const char *name, json_t *stage)
{
    g_autofree char *flag = g_strconcat("has", name, NULL);

    json_object_set_new(build, flag, json_boolean(stage));
    if (stage)
        json_object_set_new(build, name, stage);
}

static json_t *describe_label(const Row *row)
{
    g_auto(GStrv) labels = bt_cdash_labels(row);
    guint count = MAX(g_strv_length(labels), row->children->len);
    g_autofree char *several = g_strdup_printf("(%u labels)", count);

    if (count != 1)
        return json_string(count ? several : "(none)");
    return json_string(labels[0] ? labels[0] : ((const Row *)row->children->pdata[0])->subproject);
}

/* What is read of a stored build once, for it and for all its children. */
typedef struct {
    const BtBuild *of;
    GHashTable *processor_seconds; /* of the tests, by subproject */
    json_int_t notes, uploads;
} Extras;

static void clear_extras(Extras *extras)
{
    g_clear_pointer(&extras->processor_seconds, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Extras, clear_extras)

static bool add_processor_seconds(void *sums, const BtTest *test)
{
    const char *subproject = bt_or(test->subproject, "");
    double *sum = g_hash_table_lookup(sums, subproject), processors = 1;

    if (isnan(test->seconds) || bt_test_is_benchmark(test))
        return true;
    for (size_t i = 0; i < test->measurement_count; i++) {
        if (bt_equal(test->measurements[i].name, "Processors"))
            processors = fmax(bt_measurement_number(&test->measurements[i]), 1);
    }
    if (!sum)
        g_hash_table_insert(sums, g_strdup(subproject), sum = g_new0(double, 1));
    *sum += test->seconds * processors;
    return true;
}

static bool load_extras(Extras *extras, BtStore *store, const BtBuild *build, GError **error)
{
    if (extras->of == build)
        return true;
    clear_extras(extras);
    *extras = (Extras){build, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    if (build->tests > 0 &&
        !bt_store_each_test(store, build, add_processor_seconds, extras->processor_seconds, error))
        return false;

    g_autoptr(GPtrArray) files = bt_store_find_files(store, build, error);
    for (guint i = 0; files && i < files->len; i++) {
        const BtStoredFile *file = files->pdata[i];
        extras->notes += bt_equal(file->kind, "note");
        extras->uploads += bt_equal(file->kind, "upload") || bt_equal(file->kind, "url");
    }
    return files != NULL;
}

static double test_seconds(const BtListing *listing, const Row *row, GHashTable *sums)
{
    GHashTableIter each;
    void *name, *sum;
    double seconds = NAN;

    g_hash_table_iter_init(&each, sums);
    while (g_hash_table_iter_next(&each, &name, &sum)) {
        if (row->parent ? bt_equal(name, row->subproject)
                        : bt_filter_keeps_subproject(listing->filter, name))
            seconds = fmax(seconds, 0) + *(const double *)sum;
    }
    return seconds;
}

static void set_identity(json_t *object, const BtListing *listing, const Row *row)
{
    json_object_set_new(object, "site", json_string(row->stored->site));
    json_object_set_new(object, "siteid", json_integer(bt_listing_site_id(listing, row)));
    json_object_set_new(object, "buildname", json_string(row->stored->name));
}

static json_t *describe_build(const BtListing *listing, const Row *row, const Extras *extras)
{
    json_t *build =
        json_pack("{sI si so si sI sI sI so so so}", "id", (json_int_t)row->id, "numchildren",
                  (int)row->children->len, "label", describe_label(row), "done",
                  row->stored->finished, "notes", extras->notes, "uploadfilecount", extras->uploads,
                  "builddatefull", (json_int_t)(row->start_ms / 1000), "builddate",
                  bt_rest_time(row->start_ms, BT_REST_INSTANT), "time",
                  bt_rest_duration((double)row->total_seconds), "timefull",
                  bt_rest_count(row->total_seconds));

    if (!listing->parent)
        set_identity(build, listing, row);
    set_stage(build, "update", describe_update(row));
    set_stage(build, "configure",
              describe_stage(row->configure_errors, row->configure_warnings,
                             row->seconds[BT_CDASH_CONFIGURE]));
    set_stage(build, "compilation",
              describe_stage(row->build_errors, row->build_warnings, row->seconds[BT_CDASH_BUILD]));
    set_stage(build, "test",
              describe_tests(row, test_seconds(listing, row, extras->processor_seconds)));
    return build;
}

static void add_to_group(json_t *groups, const char *name, json_t *build)
{
    static const char *const totals[][3] = {
        {"numupdateerror", "update", "errors"},
        {"numconfigureerror", "configure", "error"},
        {"numconfigurewarning", "configure", "warning"},
        {"configuredurationraw", "configure", "timefull"},
        {"numbuilderror", "compilation", "error"},
        {"numbuildwarning", "compilation", "warning"},
        {"numtestpass", "test", "pass"},
        {"numtestfail", "test", "fail"},
        {"numtestnotrun", "test", "notrun"},
        {"testdurationraw", "test", "timefull"},
    };

    /* Groups are not stored, so an id comes from the name. */
    if (!json_object_get(groups, name))
        json_object_set_new(groups, name,
                            json_pack("{si ss s[]}", "id", (int)(g_str_hash(name) & G_MAXINT32),
                                      "name", name, "builds"));
    json_t *group = json_object_get(groups, name);
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        const json_t *count = json_object_get(json_object_get(build, totals[i][1]), totals[i][2]);
        int64_t before = json_integer_value(json_object_get(group, totals[i][0]));
        json_object_set_new(group, totals[i][0],
                            json_integer(bt_add_known(before, json_integer_value(count))));
    }
    json_array_append_new(json_object_get(group, "builds"), build);
}

/* CDash's own groups first, in its order. */
static json_t *list_groups(json_t *groups)
{
    static const char *const usual[] = {"Nightly", "Continuous", "Experimental", NULL};
    json_t *list = json_array(), *group;
    const char *name;

    for (const char *const *first = usual; *first; first++) {
        if (json_object_get(groups, *first))
            json_array_append(list, json_object_get(groups, *first));
    }
    json_object_foreach(groups, name, group)
    {
        if (!g_strv_contains(usual, name))
            json_array_append(list, group);
    }
    return list;
}

json_t *bt_rest_index(BtStore *store, GHashTable *query, GError **error)
{
    g_auto(BtListing) listing = {0};
    g_autoptr(GError) cause = NULL;

    if (!bt_rest_param(query, "project"))
        return bt_listing_without_project();
    if (!bt_listing_open(&listing, store, query, BT_REST_BUILDS, &cause)) {
        if (!listing.answer && g_error_matches(cause, BT_ERROR, BT_ERROR_NOT_FOUND))
            return json_null();
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (listing.future) {
        json_object_set_new(listing.answer, "error", json_string("that day has not begun"));
        return json_incref(listing.answer);
    }

    g_autoptr(GArray) rows = choose_rows(&listing, store, query, error);
    g_autoptr(json_t) groups = json_object();
    g_auto(Extras) extras = {0};
    if (!rows)
        return NULL;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        if (!load_extras(&extras, store, row->stored, error))
            return NULL;
        add_to_group(groups, row->stored->group, describe_build(&listing, row, &extras));
    }
    if (listing.parent)
        set_identity(listing.answer, &listing, listing.parent);
    json_object_set_new(listing.answer, "buildgroups", list_groups(groups));
    return json_incref(listing.answer);
}
