/* Test.xml. */
#include "formats/ctest/reader.h"

#include "base/text.h"
#include "formats/ctest/ctest.h"

static bool open_test(void *context, const BtXmlElement *element, GError **error)
{
    BtCtestReader *reader = context;
    const char *status = bt_or(bt_xml_attribute(element, "Status"), "");

    bt_ctest_begin_step(reader);
    g_ptr_array_set_size(reader->labels, 0);
    reader->test = BT_TEST_INIT;
    int index = bt_word_index(bt_test_status_names, status);
    if (index >= 0) {
        reader->test.status = (BtTestStatus)index;
        return true;
    }
    g_autofree char *shown = bt_text_shorten(status, 40);
    return bt_fail(error, BT_ERROR_INPUT,
                   "a test's Status is '%s', which is not passed, failed or notrun", shown);
}

const char *bt_ctest_last_measurement(const BtTest *test, const char *name)
{
    for (size_t i = test->measurement_count; i-- > 0;) {
        if (bt_xml_same_name(test->measurements[i].name, name))
            return bt_nonempty(test->measurements[i].text);
    }
    return NULL;
}

static bool read_seconds(BtTest *test, GError **error)
{
    const char *text = bt_ctest_last_measurement(test, "Execution Time");
    int64_t ms = BT_UNKNOWN;

    if (!bt_ctest_number("Execution Time", text, &bt_ctest_duration_seconds, &ms, error)) {
        g_prefix_error(error, "test '%s': ", test->name);
        return false;
    }
    if (bt_known(ms)) /* milliseconds are too coarse for the quickest tests */
        bt_parse_double(text, &test->seconds);
    return true;
}

char *bt_ctest_describe_outcome(const BtTest *test)
{
    const char *completion = bt_ctest_last_measurement(test, "Completion Status");
    const char *exit_code = bt_ctest_last_measurement(test, "Exit Code");

    if (!completion || !exit_code)
        return g_strdup(bt_or(completion, exit_code));
    return g_strconcat(completion, " (", exit_code, ")", NULL);
}

/* As in CDash, a test that no label assigns stays with the subproject that was named last. */
static const char *choose_subproject(BtCtestReader *reader)
{
    const char *labelled = bt_ctest_labelled_subproject(reader);

    if (labelled)
        reader->last_subproject = labelled;
    return reader->last_subproject;
}

static bool close_test(void *context, const BtXmlElement *element G_GNUC_UNUSED, GError **error)
{
    BtCtestReader *reader = context;
    BtTest *test = &reader->test;

    if (!test->name)
        return bt_fail(error, BT_ERROR_INPUT, "a <Test> has no <Name>");
    test->measurements = (const void *)reader->measurements->data;
    test->measurement_count = reader->measurements->len;
    test->files = (const void *)reader->files->data;
    test->file_count = reader->files->len;
    test->labels = bt_ctest_list(reader->labels);
    test->subproject = choose_subproject(reader);
    g_autofree char *details = bt_ctest_describe_outcome(test);
    test->details = bt_ctest_keep(reader, details);
    test->line = bt_or(test->line, bt_ctest_last_measurement(test, "Command Line"));
    if (!read_seconds(test, error))
        return false;
    if (!bt_ctest_make_exact(reader, BT_RECORD_TEST, test, error))
        return false;
    reader->sink->test(reader->sink, test);
    return true;
}

static bool close_output(void *context, const BtXmlElement *element, GError **error)
{
    BtCtestReader *reader = context;
    BtTest *test = &reader->test;
    g_autoptr(GError) problem = NULL;

    if (bt_ctest_unpack(reader, element, reader->packing, &test->output, &test->output_size,
                        &problem))
        return true;
    if (problem->code == BT_ERROR_LIMIT) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    bt_xml_warn(element, "a test's output is kept as it was sent: %s", problem->message);
    return bt_ctest_unpack(reader, element, (BtCtestPacking){0}, &test->output, &test->output_size,
                           error);
}

static const BtXmlRule output_rules[] = {{"Value", bt_ctest_note_packing, close_output}, {0}};

static const BtXmlRule results_rules[] = {
    {"NamedMeasurement", bt_ctest_open_measurement, NULL, bt_ctest_measurement_rules},
    {"Measurement", NULL, NULL, output_rules},
    {0},
};

static const BtXmlRule test_rules[] = {
    BT_CTEST_TEXT("Name", bt_ctest_step_text, test.name),
    BT_CTEST_TEXT("Path", bt_ctest_step_text, test.path),
    BT_CTEST_TEXT("FullCommandLine", bt_ctest_step_text, test.line),
    BT_CTEST_TEXT("StartTestTime", bt_ctest_epoch, test.start_ms),
    {"Results", NULL, NULL, results_rules},
    {"NamedMeasurement", bt_ctest_open_measurement, NULL, bt_ctest_measurement_rules},
    {"Labels", NULL, NULL, bt_ctest_label_rules},
    BT_CTEST_EXACT,
    {0},
};

const BtXmlRule bt_ctest_testing_rules[] = {
    {"Test", open_test, close_test, test_rules},
    BT_CTEST_TEXT("StartTestTime", bt_ctest_epoch, part.start_ms),
    BT_CTEST_TEXT("EndTestTime", bt_ctest_epoch, part.end_ms),
    {"ElapsedMinutes", NULL, bt_ctest_elapsed_minutes},
    {0},
};
