#include "cdash/rest/fields.h"

#include "base/text.h"
#include "cdash/rest/values.h"
#include "formats/json_read.h"
#include "store/files.h"

#include <stddef.h>

static int64_t count_parts(const BtCdashBuild *build, const char *kind)
{
    int64_t count = 0;

    for (guint i = 0; i < build->parts->len; i++)
        count += bt_equal(((const BtStoredPart *)build->parts->pdata[i])->kind, kind);
    return count;
}

json_t *bt_rest_update_details(const BtCdashBuild *build)
{
    return bt_cdash_part_details(bt_cdash_last_part(build, BT_CDASH_UPDATE));
}

static char *stored_text(BtSubject *subject, const BtField *field)
{
    return g_strdup(G_STRUCT_MEMBER(char *, subject->build->stored, field->offset));
}

static char *subproject(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    return g_strdup(subject->build->subproject);
}

static char *generator(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    g_autoptr(json_t) host = bt_json_parse_own(subject->build->stored->host);

    return g_strdup(bt_json_text(host, "Generator"));
}

static char *build_labels(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    g_auto(GStrv) labels = bt_cdash_labels(subject->build);

    return bt_rest_join_labels((const char *const *)labels);
}

static char *notes(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    if (subject->error || count_parts(subject->build, "notes") == 0)
        return NULL;

    g_autoptr(GPtrArray) files =
        bt_store_find_files(subject->store, subject->build->stored, &subject->error);
    GString *joined = g_string_new(NULL);
    for (guint i = 0; !subject->error && i < files->len; i++) {
        const BtStoredFile *file = files->pdata[i];
        if (!bt_equal(file->kind, "note"))
            continue;
        g_autofree char *text = bt_store_read_text(subject->store, file->blob, &subject->error);
        g_string_append_printf(joined, "%s%s", joined->len ? "\n" : "", bt_or(text, ""));
    }
    return g_string_free(joined, false);
}

static double total(BtSubject *subject, const BtField *field)
{
    int64_t number = G_STRUCT_MEMBER(int64_t, subject->build, field->offset);

    return bt_known(number) ? (double)number : NAN;
}

static double start(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    return floor(bt_ms_to_seconds(subject->build->start_ms));
}

static double updated_files(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    g_autoptr(json_t) details = bt_rest_update_details(subject->build);

    return (double)json_array_size(json_object_get(details, "files"));
}

static double parts(BtSubject *subject, const BtField *field)
{
    return (double)count_parts(subject->build, field->part);
}

/* For what only CDash's administrators and users can set. */
static double zero(BtSubject *subject G_GNUC_UNUSED, const BtField *field G_GNUC_UNUSED)
{
    return 0;
}

static char *test_text(BtSubject *subject, const BtField *field)
{
    return g_strdup(G_STRUCT_MEMBER(const char *, subject->test, field->offset));
}

static char *test_status(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    return g_strdup(bt_test_status_names[subject->test->status]);
}

static char *test_labels(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    return bt_rest_join_labels(subject->test->labels);
}

static double test_seconds(BtSubject *subject, const BtField *field G_GNUC_UNUSED)
{
    return subject->test->seconds;
}

#define BOTH (BT_REST_BUILDS | BT_REST_TESTS)
#define STORED(lists, member) BT_FIELD_TEXT, lists, stored_text, NULL, offsetof(BtBuild, member)
#define TOTAL(member) BT_FIELD_NUMBER, BT_REST_BUILDS, NULL, total, offsetof(BtCdashBuild, member)
#define HAS(kind) BT_FIELD_BOOLEAN, BT_REST_BUILDS, .number = parts, .part = kind
#define TEST_TEXT(getter) BT_FIELD_TEXT, BT_REST_TESTS, getter, .of_test = true

static const BtField fields[] = {
    {"buildname", STORED(BOTH, name)},
    {"site", STORED(BOTH, site)},
    {"groupname", STORED(BOTH, group)},
    {"buildtype", STORED(BOTH, group)},
    {"revision", STORED(BOTH, commit)},
    {"buildstamp", STORED(BT_REST_BUILDS, stamp)},
    {"buildstarttime", BT_FIELD_DATE, BOTH, .number = start},
    {"buildgenerator", BT_FIELD_TEXT, BT_REST_BUILDS, generator},
    {"label", BT_FIELD_TEXT, BT_REST_BUILDS, build_labels},
    {"subproject", BT_FIELD_TEXT, BT_REST_BUILDS, subproject},
    {"ctestnotetext", BT_FIELD_TEXT, BT_REST_BUILDS, notes},
    {"updateduration", TOTAL(seconds[BT_CDASH_UPDATE])},
    {"configureduration", TOTAL(seconds[BT_CDASH_CONFIGURE])},
    {"buildduration", TOTAL(seconds[BT_CDASH_BUILD])},
    {"testsduration", TOTAL(seconds[BT_CDASH_TEST])},
    {"configureerrors", TOTAL(configure_errors)},
    {"configurewarnings", TOTAL(configure_warnings)},
    {"builderrors", TOTAL(build_errors)},
    {"buildwarnings", TOTAL(build_warnings)},
    {"testspassed", TOTAL(tests_passed)},
    {"testsfailed", TOTAL(tests_failed)},
    {"testsnotrun", TOTAL(tests_not_run)},
    {"updatedfiles", BT_FIELD_NUMBER, BT_REST_BUILDS, .number = updated_files},
    {"testtimestatus", BT_FIELD_NUMBER, BT_REST_BUILDS, .number = zero},
    {"expected", BT_FIELD_BOOLEAN, BT_REST_BUILDS, .number = zero},
    {"hasusernotes", BT_FIELD_BOOLEAN, BT_REST_BUILDS, .number = zero},
    {"hascoverage", HAS("coverage")},
    {"hasctestnotes", HAS("notes")},
    {"hasdynamicanalysis", HAS("memory_check")},
    {"subprojects", BT_FIELD_SUBPROJECTS, BT_REST_BUILDS},
    {"testname", TEST_TEXT(test_text), .offset = offsetof(BtTest, name)},
    {"details", TEST_TEXT(test_text), .offset = offsetof(BtTest, details)},
    {"status", TEST_TEXT(test_status)},
    {"label", TEST_TEXT(test_labels)},
    {"time", BT_FIELD_NUMBER, BT_REST_TESTS, .number = test_seconds, .of_test = true},
    {"testoutput", BT_FIELD_OUTPUT, BT_REST_TESTS},
};

const BtField *bt_field_find(const char *name, BtRestList list)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if ((fields[i].lists & list) && bt_equal(fields[i].name, name))
            return &fields[i];
    }
    return NULL;
}
