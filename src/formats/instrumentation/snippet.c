#include "formats/instrumentation/snippet.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "formats/input.h"

#include <string.h>
#include <sys/stat.h>

enum {
    SKIP_RESULT = 77,   /* by convention */
    FILE_CLOCK_MS = 10, /* how far a file's time may lag */
};

json_t *bt_snippet_facts(json_t *information)
{
    json_t *facts = json_object();
    g_autoptr(GString) text = g_string_new(NULL);

    for (void *at = json_object_iter(information); at;
         at = json_object_iter_next(information, at)) {
        const json_t *value = json_object_iter_value(at);
        g_autofree char *name = g_strdup(json_object_iter_key(at));

        name[0] = g_ascii_toupper(name[0]);
        if (g_str_has_suffix(name, "Id"))
            name[strlen(name) - 1] = 'D';
        g_string_assign(text, bt_or(json_string_value(value), ""));
        if (json_is_number(value))
            bt_append_double(text, json_number_value(value));
        else if (json_is_boolean(value))
            bt_append_int(text, json_is_true(value));
        if (text->len > 0)
            json_object_set_new(facts, name, json_string(text->str));
    }
    return facts;
}

static bool read_ms(const json_t *snippet, const char *key, int64_t most, int64_t *ms,
                    GError **error)
{
    const json_t *value = json_object_get(snippet, key);
    double number = json_number_value(value);

    if (!json_is_number(value) || number < 0 || number > (double)most)
        return bt_fail(error, BT_ERROR_INPUT, "\"%s\" must be a time in milliseconds", key);
    *ms = llround(number);
    return true;
}

static bool read_run(const json_t *snippet, BtCommand *command, GError **error)
{
    const json_t *result = json_object_get(snippet, "result");

    if (json_is_integer(result))
        command->result = json_integer_value(result);
    else if (result && !json_is_null(result))
        return bt_fail(error, BT_ERROR_INPUT, "\"result\" must be a whole number");
    return read_ms(snippet, "timeStart", BT_MAX_TIME_MS, &command->start_ms, error) &&
           read_ms(snippet, "duration", BT_MAX_TIME_MS - command->start_ms, &command->duration_ms,
                   error);
}

static const char *kind_of(const char *role)
{
    if (bt_equal(role, "cmakeBuild"))
        return "cmake_build";
    if (bt_equal(role, "cmakeInstall"))
        return "cmake_install";
    return g_strv_contains(bt_command_kind_names, role) ? role : "other";
}

static GArray *measurements_of(json_t *facts)
{
    GArray *measurements = g_array_new(false, false, sizeof(BtMeasurement));

    for (void *at = json_object_iter(facts); at; at = json_object_iter_next(facts, at)) {
        BtMeasurement measurement = {json_object_iter_key(at), "numeric/double",
                                     json_string_value(json_object_iter_value(at))};
        g_array_append_val(measurements, measurement);
    }
    return measurements;
}

static GArray *outputs_of(const json_t *snippet)
{
    GArray *outputs = g_array_new(false, false, sizeof(BtOutput));
    const json_t *names = json_object_get(snippet, "outputs");
    const json_t *sizes = json_object_get(snippet, "outputSizes");

    for (size_t i = 0; i < json_array_size(names); i++) {
        int64_t size = json_integer_value(json_array_get(sizes, i));
        /* CMake writes 0 for a file that it did not find. */
        BtOutput output = {json_string_value(json_array_get(names, i)),
                           size > 0 ? size : BT_UNKNOWN};
        if (bt_nonempty(output.name))
            g_array_append_val(outputs, output);
    }
    return outputs;
}

static void give_command(const json_t *snippet, BtCommand command, BtSink *sink)
{
    static const char *const streams[] = {"stdout", "stderr"};
    BtFile files[G_N_ELEMENTS(streams)];
    g_autoptr(GArray) outputs = outputs_of(snippet);

    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        const char *text = bt_json_nonempty(snippet, streams[i]);
        if (text)
            files[command.file_count++] =
                (BtFile){streams[i], streams[i], NULL, text, strlen(text)};
    }
    command.files = files;
    command.outputs = (const void *)outputs->data;
    command.output_count = outputs->len;
    command.target = bt_json_nonempty(snippet, "target");
    command.source = bt_json_nonempty(snippet, "source");
    command.language = bt_json_nonempty(snippet, "language");
    command.config = bt_json_nonempty(snippet, "config");
    sink->command(sink, &command);
}

/* Whether one of CTest's logs has a line of numbers, `lead` and the test's name. One that is older
 * than the test is of an earlier run. */
static bool is_logged(const char *build_dir, const char *log, const char *lead, const BtTest *test)
{
    g_autofree char *path =
        build_dir ? g_build_filename(build_dir, "Testing/Temporary", log, NULL) : NULL;
    g_autoptr(GString) line = g_string_new(NULL);
    struct stat status;

    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000 + FILE_CLOCK_MS <
            test->start_ms)
        return false;

    g_autoptr(BtInput) input = bt_input_open(path, NULL);
    while (input && bt_input_read_line(input, line, NULL) > 0) {
        if (bt_equal(bt_text_after(line->str + strspn(line->str, G_CSET_DIGITS "/"), lead),
                     test->name))
            return true;
    }
    return false;
}

/* A test's properties, such as WILL_FAIL, can overrule its exit code, and only CTest knows them. */
static BtTestStatus status_of(const BtTest *test, int64_t result, const char *build_dir)
{
    if (is_logged(build_dir, "LastTestsFailed.log", ":", test))
        return BT_TEST_FAILED;
    if (is_logged(build_dir, "LastTestsDisabled.log", ":", test))
        return BT_TEST_NOT_RUN;
    if (result == 0 || is_logged(build_dir, "LastTest.log", " Test: ", test))
        return BT_TEST_PASSED;
    return result == SKIP_RESULT ? BT_TEST_NOT_RUN : BT_TEST_FAILED;
}

static bool give_test(const json_t *snippet, const BtCommand *run, const char *build_dir,
                      BtSink *sink, GError **error)
{
    BtTest test = BT_TEST_INIT;
    g_autofree char *output = g_strconcat(bt_or(bt_json_nonempty(snippet, "stdout"), ""),
                                          bt_json_nonempty(snippet, "stderr"), NULL);

    test.name = bt_json_nonempty(snippet, "testName");
    if (!test.name)
        return bt_fail(error, BT_ERROR_INPUT, "the test has no \"testName\"");
    test.start_ms = run->start_ms;
    test.status = status_of(&test, run->result, build_dir);
    test.details = test.status == BT_TEST_PASSED   ? "Completed"
                   : test.status == BT_TEST_FAILED ? "Completed (Failed)"
                                                   : "Skipped";
    test.line = run->line;
    test.seconds = bt_ms_to_seconds(run->duration_ms);
    test.measurements = run->measurements;
    test.measurement_count = run->measurement_count;
    test.output = bt_nonempty(output);
    test.output_size = strlen(output);
    sink->test(sink, &test);
    return true;
}

bool bt_snippet_give(const json_t *snippet, const char *build_dir, BtSink *sink, GError **error)
{
    const char *role = bt_json_nonempty(snippet, "role");
    BtCommand command = BT_COMMAND_INIT;

    if (!role)
        return bt_fail(error, BT_ERROR_INPUT, "the snippet has no \"role\"");
    if (!read_run(snippet, &command, error))
        return false;

    g_autoptr(json_t) facts =
        bt_snippet_facts(json_object_get(snippet, "dynamicSystemInformation"));
    g_autoptr(GArray) measurements = measurements_of(facts);

    command.kind = kind_of(role);
    command.line = bt_json_nonempty(snippet, "command");
    command.working_dir = bt_json_nonempty(snippet, "workingDir");
    command.measurements = (const void *)measurements->data;
    command.measurement_count = measurements->len;
    if (bt_equal(role, "test"))
        return give_test(snippet, &command, build_dir, sink, error);
    give_command(snippet, command, sink);
    return true;
}
