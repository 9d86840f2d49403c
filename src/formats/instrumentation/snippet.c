#include "formats/instrumentation/snippet.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "formats/input.h"
#include "formats/json_fields.h"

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

/* One that is older than the test is of an earlier run. */
static BtInput *open_log(const char *build_dir, const char *log, const BtTest *test)
{
    g_autofree char *path =
        build_dir ? g_build_filename(build_dir, "Testing/Temporary", log, NULL) : NULL;
    struct stat status;

    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        bt_file_time_ms(status.st_mtim) + FILE_CLOCK_MS < test->start_ms)
        return NULL;
    return bt_input_open(path, NULL);
}

static bool is_listed(const char *build_dir, const char *log, const BtTest *test)
{
    g_autoptr(BtInput) input = open_log(build_dir, log, test);
    g_autoptr(GString) line = g_string_new(NULL);

    while (input && bt_input_read_line(input, line, NULL) > 0) {
        if (bt_equal(bt_text_after(line->str + strspn(line->str, G_CSET_DIGITS), ":"), test->name))
            return true;
    }
    return false;
}

/* A snippet and a log quote a command differently. */
static char *unquoted(const char *command)
{
    g_auto(GStrv) words = g_strsplit_set(bt_or(command, ""), "\"\\ ", -1);

    return g_strjoinv("", words);
}

/* A bit for each status that the newest run logged for a test of this name and command. */
static unsigned logged_statuses(const char *build_dir, const BtTest *test)
{
    g_autoptr(BtInput) input = open_log(build_dir, "LastTest.log", test);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *own = unquoted(test->line);
    unsigned all = 0, last = 0;
    bool is_named = false, is_own = false;

    while (input && bt_input_read_line(input, line, NULL) > 0) {
        const char *text = line->str;
        g_autofree char *command = is_named ? unquoted(bt_text_after(text, "Command: ")) : NULL;

        is_own = command ? g_str_has_prefix(own, command) && *command : is_own;
        is_named =
            bt_equal(bt_text_after(text + strspn(text, G_CSET_DIGITS "/"), " Test: "), test->name);
        if (g_str_has_prefix(text, "Test Fail") || g_str_has_prefix(text, "Test Pass"))
            last = 1u << (g_str_has_prefix(text, "Test Fail") ? BT_TEST_FAILED : BT_TEST_PASSED);
        if (is_own && *text == '"' && strstr(text, "\" end time: ")) {
            all |= last;
            is_own = false;
        }
    }
    return all;
}

/* A test's properties, such as WILL_FAIL, can overrule its exit code, and only CTest knows them. */
static BtTestStatus status_of(const BtTest *test, int64_t result, const char *build_dir)
{
    bool has_failed = is_listed(build_dir, "LastTestsFailed.log", test);
    unsigned logged = has_failed || result != 0 ? logged_statuses(build_dir, test) : 0;

    /* Of attempts that ended differently, the exit code tells which is which. */
    if (result != 0 ? has_failed || logged >> BT_TEST_FAILED
                    : has_failed && !(logged & 1u << BT_TEST_PASSED))
        return BT_TEST_FAILED;
    if (is_listed(build_dir, "LastTestsDisabled.log", test))
        return BT_TEST_NOT_RUN;
    if (result == 0 || logged)
        return BT_TEST_PASSED;
    return result == SKIP_RESULT ? BT_TEST_NOT_RUN : BT_TEST_FAILED;
}

static void give_test(const json_t *snippet, const BtCommand *run, const char *build_dir,
                      BtSink *sink, GError **fault)
{
    BtTest test = BT_TEST_INIT;
    g_autofree char *output = g_strconcat(bt_or(bt_json_get_text(snippet, "stdout", fault), ""),
                                          bt_json_get_text(snippet, "stderr", fault), NULL);

    test.name = bt_or(bt_json_get_text(snippet, "testName", fault), "");
    if (!*test.name && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "the test has no 'testName'");
    test.start_ms = run->start_ms;
    test.line = run->line;
    test.status = status_of(&test, run->result, build_dir);
    /* A timeout is written as exit code 0, so such a failure may not have completed. */
    test.details = test.status == BT_TEST_PASSED    ? "Completed"
                   : test.status == BT_TEST_NOT_RUN ? "Skipped"
                   : run->result != 0               ? "Completed (Failed)"
                                                    : "Failed";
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
    return !fault || bt_fail(error, BT_ERROR_INPUT, "%s: %s", name, fault->message);
}
