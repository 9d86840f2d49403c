#include "cdash/import/nodes.h"

#include "base/timestamp.h"
#include "formats/ctest/ctest.h"
#include "formats/json_fields.h"

#define LARGEST_COUNT (INT64_C(1) << 40)

int64_t bt_cdash_node_time(const json_t *node, const char *name, GError **fault)
{
    const char *text = bt_json_get_text(node, name, fault);
    BtTimeSpan time = {BT_UNKNOWN};

    if (text && !bt_time_parse_event(text, &time, NULL) && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "'%s' must be a time", name);
    return time.start_ms;
}

int64_t bt_cdash_node_count(const json_t *node, const char *name, GError **fault)
{
    return json_number_value(json_object_get(node, name)) < 0
               ? BT_UNKNOWN
               : bt_json_get_number(node, name, LARGEST_COUNT, fault);
}

int64_t bt_cdash_node_status(const json_t *node, const char *name)
{
    double status = bt_json_number(json_object_get(node, name));

    return fabs(status) < LARGEST_COUNT ? llround(status) : BT_UNKNOWN;
}

static const char *needed_text(const json_t *node, const char *name, GError **fault)
{
    const char *text = bt_json_get_text(node, name, fault);

    if (!text && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "'%s' is missing", name);
    return bt_or(text, "");
}

static const char **labels_of(const json_t *node)
{
    const json_t *list = json_object_get(node, "labels");
    const char **labels = g_new0(const char *, json_array_size(list) + 1);

    for (size_t i = 0, count = 0; i < json_array_size(list); i++) {
        labels[count] = bt_json_nonempty(json_array_get(list, i), "text");
        count += labels[count] != NULL;
    }
    return labels;
}

static BtMeasurement measurement_of(const json_t *node)
{
    return (BtMeasurement){bt_or(bt_json_text(node, "name"), ""),
                           bt_or(bt_json_text(node, "type"), ""),
                           bt_or(bt_json_text(node, "value"), "")};
}

static bool check(const GError *fault, const char *what, const json_t *node, GError **error)
{
    int64_t id = 0;

    bt_parse_int(bt_or(bt_json_text(node, "id"), ""), &id);
    return !fault ||
           bt_fail(error, BT_ERROR_INPUT, "%s %" G_GINT64_FORMAT ": %s", what, id, fault->message);
}

bool bt_cdash_give_target(void *context, json_t *node, int64_t total G_GNUC_UNUSED, GError **error)
{
    const BtCdashOwner *owner = context;
    g_autoptr(GError) fault = NULL;
    g_autofree const char **labels = labels_of(node);
    const char *type = bt_json_nonempty(node, "type");
    const BtTarget target = {.name = needed_text(node, "name", &fault),
                             .cmake_type = bt_equal(type, "UNKNOWN") ? NULL : type,
                             .subproject = owner->subproject,
                             .labels = labels};

    if (!fault)
        owner->sink->target(owner->sink, &target);
    return check(fault, "target", node, error);
}

/* As in CTest's XML, one that is not a valid amount stays a measurement. */
static bool take_usage(BtCommand *command, const BtMeasurement *measurement)
{
    double amount;

    if (!bt_parse_double(measurement->text, &amount) || amount < 0 || amount > LARGEST_COUNT)
        return false;
    if (bt_equal(measurement->name, BT_CTEST_CPU_SECONDS))
        command->cpu_ms = bt_seconds_to_ms(amount);
    else if (bt_equal(measurement->name, BT_CTEST_PEAK_RSS))
        command->peak_rss = llround(amount);
    else
        return false;
    return true;
}

bool bt_cdash_give_command(void *context, json_t *node, int64_t total G_GNUC_UNUSED, GError **error)
{
    BtCdashOwner *owner = context;
    g_autoptr(GError) fault = NULL;
    const json_t *measured = json_object_get(node, "measurements");
    const json_t *written = json_object_get(node, "outputs");
    g_autofree BtMeasurement *measurements = g_new(BtMeasurement, json_array_size(measured));
    g_autofree BtOutput *outputs = g_new(BtOutput, json_array_size(written));
    g_autofree char *kind = g_ascii_strdown(needed_text(node, "type", &fault), -1);
    BtCommand command = BT_COMMAND_INIT;

    command.kind = kind;
    command.target = bt_json_nonempty(json_object_get(node, "target"), "name");
    command.subproject = owner->subproject;
    command.source = bt_json_get_text(node, "source", &fault);
    command.language = bt_json_get_text(node, "language", &fault);
    command.config = bt_json_get_text(node, "config", &fault);
    command.line = bt_json_get_text(node, "command", &fault);
    command.working_dir = bt_json_get_text(node, "workingDirectory", &fault);
    command.start_ms = bt_cdash_node_time(node, "startTime", &fault);
    command.duration_ms = bt_cdash_node_count(node, "duration", &fault);
    command.result = bt_cdash_node_status(node, "result");
    command.measurements = measurements;
    command.outputs = outputs;
    for (size_t i = 0; i < json_array_size(measured); i++) {
        BtMeasurement measurement = measurement_of(json_array_get(measured, i));

        if (!take_usage(&command, &measurement))
            measurements[command.measurement_count++] = measurement;
    }
    for (size_t i = 0; i < json_array_size(written); i++) {
        const char *name = bt_json_nonempty(json_array_get(written, i), "name");
        int64_t size = bt_cdash_node_count(json_array_get(written, i), "size", &fault);

        if (name) /* CTest writes 0 for a file that it did not find */
            outputs[command.output_count++] = (BtOutput){name, size ? size : BT_UNKNOWN};
    }
    /* CTest also reports earlier builds in the same tree. */
    owner->failed |= bt_equal(kind, "cmake_build") && bt_known(command.result) &&
                     command.result != 0 && command.start_ms >= owner->start_ms;
    if (!fault)
        owner->sink->command(owner->sink, &command);
    return check(fault, "command", node, error);
}

bool bt_cdash_give_diagnostic(void *context, json_t *node, int64_t total G_GNUC_UNUSED,
                              GError **error)
{
    const BtCdashOwner *owner = context;
    g_autoptr(GError) fault = NULL;
    g_autofree const char **labels = labels_of(node);
    BtDiagnostic diagnostic = {
        .is_error = !bt_equal(bt_json_text(node, "type"), "WARNING"),
        .subproject = owner->subproject,
        .source = bt_json_nonempty(node, "sourceFile"),
        .text = bt_json_nonempty(node, "stdError"),
        .context = bt_json_nonempty(node, "stdOutput"),
        .target = bt_json_nonempty(node, "targetName"),
        .language = bt_json_nonempty(node, "language"),
        .output = bt_json_nonempty(node, "outputFile"),
        .output_type = bt_json_nonempty(node, "outputType"),
        .line = bt_json_nonempty(node, "command"),
        .working_dir = bt_json_nonempty(node, "workingDirectory"),
        .exit_condition = bt_json_nonempty(node, "exitCondition"),
        .labels = labels,
    };

    diagnostic.source_line = bt_cdash_node_count(node, "sourceLine", &fault);
    diagnostic.log_line = bt_cdash_node_count(node, "logLine", &fault);
    if (!fault)
        owner->sink->diagnostic(owner->sink, &diagnostic);
    return check(fault, "error or warning", node, error);
}

/* Takes the measurement's value, which `buffers` then owns. */
static BtFile attachment_of(BtMeasurement *measurement, GPtrArray *buffers)
{
    gsize size;
    guchar *bytes = g_base64_decode(measurement->text, &size);
    bool archived = size > 2 && bytes[0] == 0x1F && bytes[1] == 0x8B;

    g_ptr_array_add(buffers, bytes);
    measurement->text = "";
    return (BtFile){"attachment", measurement->name, archived ? "application/gzip" : NULL, bytes,
                    size};
}

static void read_outcome(const json_t *node, BtTest *test, GError **fault)
{
    static const char *const statuses[] = {"PASSED", "FAILED", "NOT_RUN", NULL};
    int status = bt_word_index(statuses, needed_text(node, "status", fault));

    if (status < 0 && !*fault)
        bt_fail(fault, BT_ERROR_INPUT, "'status' must be PASSED, FAILED or NOT_RUN");
    test->status = (BtTestStatus)MAX(status, 0);
    test->details = bt_json_get_text(node, "details", fault);
    if (bt_known(bt_json_get_number(node, "runningTime", BT_MAX_TIME_MS / 1000, fault)))
        test->seconds = bt_json_number(json_object_get(node, "runningTime"));
    /* CDash has 0 where a test reported no time. One that passed may have been that quick. */
    if (test->status != BT_TEST_PASSED && test->seconds == 0)
        test->seconds = NAN;
}

bool bt_cdash_give_test(void *context, json_t *node, int64_t total G_GNUC_UNUSED, GError **error)
{
    const BtCdashOwner *owner = context;
    g_autoptr(GError) fault = NULL;
    const json_t *measured = json_object_get(node, "testMeasurements");
    g_autofree BtMeasurement *measurements = g_new(BtMeasurement, json_array_size(measured));
    g_autofree BtFile *files = g_new(BtFile, json_array_size(measured));
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
    g_autofree const char **labels = labels_of(node);
    BtTest test = BT_TEST_INIT;

    test.name = needed_text(node, "name", &fault);
    read_outcome(node, &test, &fault);
    test.subproject = owner->subproject;
    test.path = bt_json_get_text(node, "path", &fault);
    test.line = bt_json_get_text(node, "command", &fault);
    test.labels = labels;
    test.start_ms = bt_cdash_node_time(node, "startTime", &fault);
    test.output = bt_json_nonempty(node, "output");
    test.output_size = json_string_length(json_object_get(node, "output"));
    test.measurements = measurements;
    test.measurement_count = json_array_size(measured);
    test.files = files;
    for (size_t i = 0; i < test.measurement_count; i++) {
        measurements[i] = measurement_of(json_array_get(measured, i));
        if (bt_equal(measurements[i].type, "file") && *measurements[i].text)
            files[test.file_count++] = attachment_of(&measurements[i], buffers);
    }
    if (!fault)
        owner->sink->test(owner->sink, &test);
    return check(fault, "test", node, error);
}
