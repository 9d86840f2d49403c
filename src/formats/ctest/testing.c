/* Test.xml. */
#include "formats/ctest/reader.h"

#include "base/text.h"
#include "formats/ctest/ctest.h"

static void open_test(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *status = bt_or(bt_xml_attribute(element, "Status"), "");

    bt_ctest_begin_step(reader);
    g_ptr_array_set_size(reader->labels, 0);
    reader->test = BT_TEST_INIT;
    int index = bt_word_index(bt_test_status_names, status);
    reader->test.status = (BtTestStatus)MAX(index, 0);
    if (index < 0)
        bt_fail(element->error, BT_ERROR_INPUT,
                "a test's Status is '%.40s', which is not passed, failed or notrun", status);
}

const char *bt_ctest_last_measurement(const BtTest *test, const char *name)
{
    for (size_t i = test->measurement_count; i-- > 0;) {
        if (bt_xml_same_name(test->measurements[i].name, name))
            return bt_nonempty(test->measurements[i].text);
    }
    return NULL;
}

static void read_seconds(BtTest *test, GError **error)
{
    const char *text = bt_ctest_last_measurement(test, "Execution Time");
    int64_t ms = BT_UNKNOWN;

    if (!bt_ctest_number("Execution Time", text, &bt_ctest_duration_seconds, &ms, error))
        g_prefix_error(error, "test '%s': ", test->name);
    if (bt_known(ms)) /* milliseconds are too coarse for the quickest tests */
        bt_parse_double(text, &test->seconds);
}

char *bt_ctest_describe_outcome(const BtTest *test)
{
    const char *completion = bt_ctest_last_measurement(test, "Completion Status");
    const char *exit_code = bt_ctest_last_measurement(test, "Exit Code");

    if (!completion || !exit_code)
        return g_strdup(bt_or(completion, exit_code));
    return g_strconcat(completion, " (", exit_code, ")", NULL);
}

static void close_test(BtXmlReader *reader, const BtXmlElement *element)
{
    BtTest *test = &reader->test;

    test->measurements = (const void *)reader->measurements->data;
    test->measurement_count = reader->measurements->len;
    test->files = (const void *)reader->files->data;
    test->file_count = reader->files->len;
    test->labels = bt_ctest_list(reader->labels);
    /* As in CDash, a test that no label assigns stays with the subproject that was named last. */
    reader->last_subproject = bt_or(bt_ctest_labelled_subproject(reader), reader->last_subproject);
    test->subproject = reader->last_subproject;
    g_autofree char *details = bt_ctest_describe_outcome(test);
    test->details = bt_ctest_keep(reader, details);
    test->line = bt_or(test->line, bt_ctest_last_measurement(test, "Command Line"));
    if (test->name)
        read_seconds(test, element->error);
    else
        bt_fail(element->error, BT_ERROR_INPUT, "a <Test> has no <Name>");
    bt_ctest_give(reader, BT_RECORD_TEST, test, element->error);
}

static void close_output(BtXmlReader *reader, const BtXmlElement *element)
{
    BtTest *test = &reader->test;
    g_autoptr(GError) damage = NULL;

    if (bt_ctest_decode(reader, element, &test->output, &test->output_size, &damage) || !damage)
        return;
    bt_xml_warn(element, "a test's output is kept as it was sent: %s", damage->message);
    test->output = bt_ctest_keep(reader, element->text);
    test->output_size = element->text_size;
}

static const BtXmlRule output_rules[] = {{"Value", bt_ctest_read_encoding, close_output}, {0}};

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
