#include "formats/instrumentation/snippet.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "formats/instrumentation/test_results.h"
#include "formats/json_fields.h"
#include "model/key.h"

enum { SKIP_RESULT = 77 }; /* by convention */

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

static const char *kind_of(const char *role)
{
    if (bt_equal(role, "cmakeBuild"))
        return "cmake_build";
    if (bt_equal(role, "cmakeInstall"))
        return "cmake_install";
    return g_strv_contains(bt_command_kind_names, role) ? role : "other";
}

static void give_command(const json_t *snippet, BtCommand command, BtSink *sink, GError **fault)
{
    static const char *const streams[] = {"stdout", "stderr"};
    BtFile files[G_N_ELEMENTS(streams)];
    g_autofree const char **names = bt_json_get_texts(snippet, "outputs", fault);
    const json_t *sizes = bt_json_get_list(snippet, "outputSizes", JSON_REAL, fault);
    g_autofree BtOutput *outputs = g_new(BtOutput, g_strv_length((char **)names));

    for (size_t i = 0; names[i]; i++) {
        double size = json_number_value(json_array_get(sizes, i));
        /* CMake writes 0 for a file that it did not find. */
        if (*names[i])
            outputs[command.output_count++] =
                (BtOutput){names[i], size > 0 && size < 0x1p63 ? llround(size) : BT_UNKNOWN};
    }
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        const char *text = bt_json_get_text(snippet, streams[i], fault);
        if (text)
            files[command.file_count++] =
                (BtFile){streams[i], streams[i], NULL, text, strlen(text)};
    }
    command.files = files;
    command.outputs = outputs;
    command.target = bt_json_get_text(snippet, "target", fault);
    command.source = bt_json_get_text(snippet, "source", fault);
    command.language = bt_json_get_text(snippet, "language", fault);
    command.config = bt_json_get_text(snippet, "config", fault);
    sink->command(sink, &command);
}

/* As Test.xml has it. */
static char *path_of(const json_t *verdict, const char *build_dir)
{
    const char *path = bt_json_nonempty(verdict, "path");
    const char *below = path ? bt_path_below(build_dir, path) : NULL;

    return below ? g_strconcat(*below ? "./" : ".", below, NULL) : g_strdup(path);
}

/* A test that could not be started leaves no snippet. */
static void give_unstarted(const json_t *call, int64_t start_ms, const char *build_dir,
                           BtSink *sink)
{
    const json_t *tests = json_object_get(bt_snippet_test_result(build_dir, call), "unstarted");

    for (size_t i = 0; i < json_array_size(tests); i++) {
        g_autofree char *path = path_of(json_array_get(tests, i), build_dir);
        BtTest test = BT_TEST_INIT;

        test.name = bt_json_nonempty(json_array_get(tests, i), "testName");
        test.path = path;
        test.status = BT_TEST_NOT_RUN;
        test.start_ms = start_ms;
        sink->test(sink, &test);
    }
}

static void give_test(const json_t *snippet, const BtCommand *run, const char *build_dir,
                      BtSink *sink, GError **fault)
{
    BtTest test = BT_TEST_INIT;
    const json_t *verdict = bt_snippet_test_result(build_dir, snippet);
    const json_t *status = json_object_get(verdict, "status");
    g_autofree char *path = path_of(verdict, build_dir);
    g_autofree char *output = g_strconcat(bt_or(bt_json_get_text(snippet, "stdout", fault), ""),
                                          bt_json_get_text(snippet, "stderr", fault), NULL);

    test.name = bt_or(bt_json_get_text(snippet, "testName", fault), "");
    if (!*test.name && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "the test has no 'testName'");
    test.start_ms = run->start_ms;
    test.path = path;
    test.status = status                       ? (BtTestStatus)json_integer_value(status)
                  : run->result == 0           ? BT_TEST_PASSED
                  : run->result == SKIP_RESULT ? BT_TEST_NOT_RUN
                                               : BT_TEST_FAILED;
    /* A timeout is written as exit code 0, so such a failure may not have completed. */
    bool completed = run->result != 0 || json_is_true(json_object_get(verdict, "reason"));
    test.details = test.status == BT_TEST_PASSED    ? "Completed"
                   : test.status == BT_TEST_NOT_RUN ? "Skipped"
                   : completed                      ? "Completed (Failed)"
                                                    : "Failed";
    test.line = run->line;
    test.seconds = bt_ms_to_seconds(run->duration_ms);
    test.measurements = run->measurements;
    test.measurement_count = run->measurement_count;
    test.output = bt_nonempty(output);
    test.output_size = strlen(output);
    sink->test(sink, &test);
}

static bool read_run(const json_t *snippet, BtCommand *command, GError **fault)
{
    const json_t *result = json_object_get(snippet, "result");
    double code = json_number_value(result);

    bt_json_require(snippet, "timeStart", fault);
    bt_json_require(snippet, "duration", fault);
    command->start_ms = bt_json_get_number(snippet, "timeStart", BT_MAX_TIME_MS, fault);
    command->duration_ms =
        bt_json_get_number(snippet, "duration", BT_MAX_TIME_MS - MAX(command->start_ms, 0), fault);
    command->line = bt_json_get_text(snippet, "command", fault);
    command->working_dir = bt_json_get_text(snippet, "workingDir", fault);
    if (*fault)
        return false;
    /* As milliseconds, these would be early in 1970. */
    if (command->start_ms >= 1000000000 && command->start_ms < 10000000000)
        return bt_fail(fault, BT_ERROR_INPUT, "'timeStart' must be in milliseconds, not seconds");
    if (json_is_number(result) && code == trunc(code) && fabs(code) < 0x1p63)
        command->result = llround(code);
    else if (result && !json_is_null(result))
        return bt_fail(fault, BT_ERROR_INPUT, "'result' must be a whole number");
    return true;
}

bool bt_snippet_give(const json_t *snippet, const char *name, const char *build_dir, BtSink *sink,
                     GError **error)
{
    const char *role = bt_json_nonempty(snippet, "role");
    g_autoptr(json_t) facts =
        bt_snippet_facts(json_object_get(snippet, "dynamicSystemInformation"));
    g_autoptr(GArray) measurements = g_array_new(false, false, sizeof(BtMeasurement));
    g_autoptr(GError) fault = NULL;
    BtCommand command = BT_COMMAND_INIT;

    if (!role)
        return bt_fail(error, BT_ERROR_INPUT, "%s: the snippet has no 'role'", name);
    for (void *at = json_object_iter(facts); at; at = json_object_iter_next(facts, at)) {
        BtMeasurement measurement = {json_object_iter_key(at), "numeric/double",
                                     json_string_value(json_object_iter_value(at))};
        g_array_append_val(measurements, measurement);
    }
    g_array_sort(measurements, bt_compare_texts); /* by name, as CMake writes them */
    command.kind = kind_of(role);
    command.measurements = (const void *)measurements->data;
    command.measurement_count = measurements->len;
    if (read_run(snippet, &command, &fault) && bt_equal(role, "test"))
        give_test(snippet, &command, build_dir, sink, &fault);
    else if (!fault)
        give_command(snippet, command, sink, &fault);
    if (!fault && bt_equal(role, "ctest"))
        give_unstarted(snippet, command.start_ms, build_dir, sink);
    return !fault || bt_fail(error, BT_ERROR_INPUT, "%s: %s", name, fault->message);
}
