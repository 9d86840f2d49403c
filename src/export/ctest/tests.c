/* The tests of Test.xml. */
#include "export/ctest/writer.h"

#include "formats/ctest/ctest.h"

/* What the XML of one test says, as its reader will find it. */
typedef struct {
    GString *xml;
    GArray *measurements, *files;
    size_t next_file;
} Results;

static void put_value(Results *results, BtMeasurement measurement)
{
    bt_ctest_put_measurement(results->xml, &measurement);
    g_array_append_val(results->measurements, measurement);
}

static void put_file(Results *results, const BtFile *file)
{
    GString *xml = g_string_append(results->xml, "<NamedMeasurement");
    bool is_image = bt_equal(file->kind, "image"),
         is_archive = bt_equal(file->type, "application/gzip");
    BtFile read = {"image", file->name, file->type, file->bytes, file->size};

    bt_ctest_put_attribute(xml, "type", is_image ? file->type : "file");
    bt_ctest_put_attribute(xml, "name", is_image ? file->name : "Attached File");
    if (!is_image) {
        read.kind = "attachment";
        read.type = is_archive ? file->type : NULL;
        bt_ctest_put_attribute(xml, "filename", file->name);
        g_string_append(xml, is_archive ? " compression=\"tar/gzip\"" : "");
        g_array_append_vals(results->measurements, &(BtMeasurement){file->name, "file", ""}, 1);
    }
    bt_ctest_put_base64(g_string_append(xml, " encoding=\"base64\"><Value>"), file->bytes,
                        file->size);
    g_string_append(xml, "</Value></NamedMeasurement>\n");
    if (file->size)
        g_array_append_val(results->files, read);
}

/* Images have no place among the measurements, so they keep theirs among the files. */
static void put_images(Results *results, const BtTest *test)
{
    while (results->next_file < test->file_count &&
           bt_equal(test->files[results->next_file].kind, "image"))
        put_file(results, &test->files[results->next_file++]);
}

static void put_measurements(Results *results, const BtTest *test)
{
    for (size_t i = 0; i < test->measurement_count; i++) {
        const BtMeasurement *measurement = &test->measurements[i];

        put_images(results, test);
        if (!bt_equal(measurement->type, "file"))
            put_value(results, *measurement);
        else if (results->next_file < test->file_count &&
                 bt_equal(test->files[results->next_file].name, measurement->name))
            put_file(results, &test->files[results->next_file++]);
        else /* CTest did not find it */
            put_file(results, &(BtFile){"attachment", measurement->name});
    }
    while (results->next_file < test->file_count)
        put_file(results, &test->files[results->next_file++]);
}

/* A test that CTest did not run lacks the measurements from which CDash takes its time and result.
 */
static void put_outcome(Results *results, const BtTest *test, GString *seconds)
{
    double stated = NAN;

    bt_parse_double(bt_or(bt_ctest_last_measurement(test, "Execution Time"), ""), &stated);
    if (!isnan(test->seconds) && stated != test->seconds) {
        bt_append_double(seconds, test->seconds);
        put_value(results, (BtMeasurement){"Execution Time", "numeric/double", seconds->str});
    }
    if (!bt_ctest_last_measurement(test, "Completion Status"))
        put_value(results, (BtMeasurement){"Completion Status", "text/string",
                                           bt_or(test->details, "Completed")});
}

static void put_head(GString *xml, const BtTest *shown)
{
    g_autofree char *full_name = g_strconcat(bt_or(shown->path, "."), "/", shown->name, NULL);

    g_string_append_printf(xml, "<Test Status=\"%s\">\n", bt_test_status_names[shown->status]);
    bt_ctest_put_element(xml, "Name", shown->name);
    bt_ctest_put_element(xml, "Path", shown->path);
    bt_ctest_put_element(xml, "FullName", g_strdelimit(full_name, " ", '_'));
    bt_ctest_put_element(xml, "FullCommandLine", shown->line);
    if (bt_known(shown->start_ms)) {
        bt_append_double(g_string_append(xml, "<StartTestTime>"),
                         bt_ms_to_seconds(shown->start_ms));
        g_string_append(xml, "</StartTestTime>\n");
    }
}

static bool put_test(void *context, const BtTest *stored)
{
    BtCtestWriter *writer = context;
    g_autoptr(GArray) files = bt_ctest_load_files(writer, BT_STEP_TEST, stored->position);
    g_autoptr(GString) output =
        writer->error ? NULL
                      : bt_store_read_blob(writer->store, stored->output_blob, &writer->error);
    g_autoptr(GArray) shown_measurements = g_array_new(false, false, sizeof(BtMeasurement));
    g_autoptr(GArray) shown_files = g_array_new(false, false, sizeof(BtFile));
    g_autoptr(GString) seconds = g_string_new(NULL);
    Results results = {writer->xml, shown_measurements, shown_files};
    BtTest test = *stored, shown = *stored;

    if (!output)
        return false;
    test.files = (const void *)files->data;
    test.file_count = files->len;
    shown.name = bt_or(test.name, "(empty)");
    shown.suite = NULL;
    put_head(results.xml, &shown);
    g_string_append(results.xml, "<Results>\n");
    put_measurements(&results, &test);
    put_outcome(&results, &test, seconds);
    bt_ctest_put_bytes(g_string_append(results.xml, "<Measurement>\n"), "Value", output->str,
                       output->len);
    g_string_append(results.xml, "</Measurement>\n</Results>\n");

    g_autofree const char **labels = bt_ctest_put_labels(results.xml, test.labels, test.subproject);
    shown.labels = labels;
    shown.subproject = bt_ctest_shown_subproject(writer);
    shown.measurements = (const void *)shown_measurements->data;
    shown.measurement_count = shown_measurements->len;
    shown.files = (const void *)shown_files->data;
    shown.file_count = shown_files->len;
    g_autofree char *details = bt_ctest_describe_outcome(&shown);
    shown.details = details;
    shown.line = bt_or(test.line, bt_ctest_last_measurement(&shown, "Command Line"));
    bt_parse_double(bt_or(bt_ctest_last_measurement(&shown, "Execution Time"), ""), &shown.seconds);
    bt_ctest_append_exact(results.xml, BT_RECORD_TEST, &shown, &test, false);
    g_string_append(results.xml, "</Test>\n");
    return bt_ctest_flush(writer, false);
}

void bt_ctest_write_tests(BtCtestWriter *writer)
{
    GError *failure = NULL;

    bt_store_each_test(writer->store, writer->build, put_test, writer, &failure);
    bt_ctest_note_failure(writer, failure);
}
