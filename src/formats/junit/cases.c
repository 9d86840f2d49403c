/* A <testcase>: its name, time, outcome, output and properties. Its output is the failures' text,
 * <system-out> and <system-err> of every attempt. Surefire's <flakyFailure> and <flakyError> mark a
 * pass on retry. */
#include "formats/junit/reader.h"

#include "base/params.h"
#include "base/timestamp.h"
#include "formats/xml_text.h"

#include <string.h>

enum { SHOWN_CHARACTERS = 60, DETAIL_CHARACTERS = 200 };
enum { HOUR_MS = 3600000, WRITING_MS = 4000, MOST_OFFSET_MS = 14 * HOUR_MS };

/* A time that cannot be read is left out, and the test is kept. */
double bt_junit_read_seconds(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *text = bt_or(bt_junit_text(element, "time"), bt_junit_text(element, "duration"));
    BtReadings readings = bt_decimal_read_duration(text);

    reader->junit->marks |= bt_decimal_required_mark(readings);
    double seconds =
        bt_decimal_choose(readings, strchr(text, ',') ? reader->junit->marks : BT_MARK_POINT);
    if (!*text || (seconds >= 0 && seconds <= bt_ms_to_seconds(BT_MAX_TIME_MS)))
        return seconds;

    g_autofree char *name = bt_text_shorten(bt_junit_text(element, "name"), SHOWN_CHARACTERS);
    g_autofree char *shown = bt_text_shorten(text, SHOWN_CHARACTERS);
    g_autofree char *both =
        isnan(seconds) && bt_decimal_is_number(readings) ? bt_decimal_describe(readings) : NULL;
    bt_xml_warn(element, "the time of '%s' is left out: '%s' %s%s", name, shown,
                both ? "may be " : "is not a duration", bt_or(both, ""));
    return NAN;
}

/* A report is written as its run ends, so the file's time tells the zone. That of a copy is later,
 * but only by chance later by whole hours. */
static int64_t find_offset(int64_t end_ms, int64_t written_ms)
{
    int64_t ahead_ms = end_ms - written_ms, unit_ms = ahead_ms > 0 ? HOUR_MS / 4 : HOUR_MS;
    int64_t offset_ms = llround((double)ahead_ms / (double)unit_ms) * unit_ms;
    int64_t local_ms = end_ms - bt_time_from_local(end_ms, NULL);

    if (ABS(offset_ms) <= MOST_OFFSET_MS && ABS(ahead_ms - offset_ms) <= WRITING_MS)
        return offset_ms;
    bool fits_local = ahead_ms - local_ms <= WRITING_MS &&
                      (ahead_ms > WRITING_MS || local_ms - ahead_ms < HOUR_MS);
    return fits_local ? local_ms : 0;
}

int64_t bt_junit_read_start(BtXmlReader *reader, const BtXmlElement *element, double seconds,
                            int64_t *bare_ms)
{
    const char *text = bt_junit_text(element, "timestamp"), *clock = strpbrk(text, "T ");
    struct BtJunit *junit = reader->junit;
    g_autoptr(GError) cause = NULL;
    BtTimeSpan time = {0};

    if (*text && !bt_time_parse(text, &time, &cause))
        bt_xml_warn(element, "the timestamp is left out: %s", cause->message);
    /* GoogleTest gives what never ran the epoch, in the local zone. */
    if (cause || time.start_ms <= BT_DAY_MS)
        return BT_UNKNOWN;
    if (!clock || clock[1 + strspn(clock + 1, "0123456789:.,")])
        return time.start_ms;
    if (bare_ms)
        *bare_ms = time.start_ms;
    if (!bt_known(junit->offset_ms))
        junit->offset_ms =
            find_offset(bt_time_after(time.start_ms, fmax(seconds, 0)), junit->written_ms);
    return MIN(time.start_ms - junit->offset_ms, BT_MAX_TIME_MS);
}

static void add_measurement(BtXmlReader *reader, const char *name, const char *text)
{
    double number;
    BtMeasurement measurement = {bt_ctest_keep(reader, name),
                                 bt_parse_double(text, &number) ? "numeric/double" : "text/string",
                                 bt_ctest_keep(reader, text)};

    g_array_append_val(reader->measurements, measurement);
}

static void add_property(BtXmlReader *reader, const char *name, const char *value)
{
    if (bt_word_index(BT_CHOICES("cmake_labels", "label", "labels", "tag", "tags", "category"),
                      name) < 0) {
        add_measurement(reader, name, value);
        return;
    }
    g_auto(GStrv) labels = g_strsplit(value, ";", -1);
    for (char **label = labels; *label; label++) {
        if (*g_strstrip(*label))
            g_ptr_array_add(reader->labels, (char *)bt_ctest_keep(reader, *label));
    }
}

static void open_property(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *name = bt_junit_text(element, "name"), *value = bt_xml_attribute(element, "value");

    if (!bt_ctest_has_room(reader, element))
        return;
    reader->junit->property = *name && !value ? bt_ctest_keep(reader, name) : NULL;
    if (*name && value)
        add_property(reader, name, value);
}

static void close_property(BtXmlReader *reader, const BtXmlElement *element)
{
    if (reader->junit->property)
        add_property(reader, reader->junit->property, g_strstrip(element->text));
}

/* Until it is given a name, the test stands for its suite. */
static BtTest *begin_test(BtXmlReader *reader)
{
    bt_ctest_begin_step(reader);
    g_ptr_array_set_size(reader->labels, 0);
    reader->junit->retries = 0;
    reader->test = BT_TEST_INIT;
    reader->test.suite =
        g_string_chunk_insert_len(reader->step_text, reader->junit->suite_path->str,
                                  MAX((gssize)reader->junit->suite_path->len - 1, 0));
    reader->test.name = bt_or(reader->test.suite, "testsuite");
    return &reader->test;
}

/* CTest and Jest repeat the name as the class, and a test with no class is named after its suites.
 */
static const char *full_name(BtXmlReader *reader, const char *class_name, const char *name)
{
    const char *rest = bt_text_after(name, class_name);
    bool is_repeated = rest && (!*rest || *rest == '.');
    g_autofree char *full = *class_name ? g_strjoin(".", class_name, name, NULL)
                                        : g_strconcat(reader->junit->suite_path->str, name, NULL);

    return bt_ctest_keep(reader, *class_name && is_repeated ? name : full);
}

static void read_outcome(BtTest *test, const char *word)
{
    static const struct {
        const char *word;
        BtTestStatus status;
        const char *details;
    } outcomes[] = {
        {"fail", BT_TEST_FAILED, "Failed"},        {"failed", BT_TEST_FAILED, "Failed"},
        {"failure", BT_TEST_FAILED, "Failed"},     {"error", BT_TEST_FAILED, "Error"},
        {"timeout", BT_TEST_FAILED, "Timeout"},    {"notrun", BT_TEST_NOT_RUN, "Not Run"},
        {"skipped", BT_TEST_NOT_RUN, "Skipped"},   {"ignored", BT_TEST_NOT_RUN, "Skipped"},
        {"disabled", BT_TEST_NOT_RUN, "Disabled"}, {"suppressed", BT_TEST_NOT_RUN, "Disabled"},
    };

    for (size_t i = 0; *word && i < G_N_ELEMENTS(outcomes); i++) {
        if (g_ascii_strcasecmp(word, outcomes[i].word) == 0) {
            test->status = outcomes[i].status;
            test->details = outcomes[i].details;
        }
    }
}

/* GoogleTest before 1.8.1 writes recorded properties as attributes. */
static void read_other_attributes(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *const *standard = BT_CHOICES("name", "classname", "time", "duration", "timestamp",
                                             "line", "id", "value_param", "type_param");
    double number;

    for (const char *const *pair = element->attributes; *pair; pair += 2) {
        if (bt_word_index(standard, pair[0]) < 0 && bt_parse_double(pair[1], &number))
            add_measurement(reader, pair[0], pair[1]);
    }
}

void bt_junit_open_test(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *class_name = bt_junit_text(element, "classname");
    const char *name = bt_or(bt_junit_text(element, "name"), class_name);
    BtTest *test = begin_test(reader);

    if (!*name && !bt_xml_attribute(element, "name"))
        bt_fail(element->error, BT_ERROR_INPUT, "a <testcase> has no name");
    test->name = full_name(reader, class_name, name);
    test->seconds = bt_junit_read_seconds(reader, element);
    test->start_ms = bt_junit_read_start(reader, element, test->seconds, NULL);
    test->path = bt_nonempty(bt_ctest_keep(reader, bt_junit_text(element, "file")));
    read_outcome(test, bt_junit_text(element, "status"));
    read_outcome(test, bt_junit_text(element, "result"));
    if (test->status == BT_TEST_NOT_RUN && g_str_has_prefix(name, "DISABLED_"))
        read_outcome(test, "disabled");
    read_other_attributes(reader, element);
}

static void add_output(BtXmlReader *reader, const char *text)
{
    GString *output = reader->gathered;

    if (!*bt_skip_blanks(text))
        return;
    if (output->len && output->str[output->len - 1] != '\n')
        g_string_append_c(output, '\n');
    g_string_append(output, text);
    if ((int64_t)output->len > reader->junit->most_bytes)
        bt_xml_cut_middle(output, 0, reader->junit->most_bytes);
}

static void close_output(BtXmlReader *reader, const BtXmlElement *element)
{
    add_output(reader, element->text);
}

/* <failure>, <error> or <skipped>. The first failure gives the reason. */
static void open_verdict(BtXmlReader *reader, const BtXmlElement *element)
{
    BtTest *test = &reader->test;
    const char *message = bt_junit_text(element, "message");
    const char *reason = bt_or(message, bt_junit_text(element, "type"));
    bool has_reason = test->status == BT_TEST_FAILED && strchr(test->details, '(');

    if (bt_equal(test->details, "Disabled") && element->tag == BT_TEST_NOT_RUN)
        return;
    add_output(reader, message);
    if (has_reason || (test->status == BT_TEST_FAILED && element->tag == BT_TEST_NOT_RUN))
        return;
    /* CTest reports as skipped a test that could not be started. */
    read_outcome(test, g_str_has_prefix(reason, "Unable to find") && element->tag == BT_TEST_NOT_RUN
                           ? "notrun"
                           : element->name);
    if (*reason) {
        g_autofree char *line = bt_text_shorten(reason, DETAIL_CHARACTERS);
        g_autofree char *details =
            g_strdup_printf("%s (%s)", test->details, g_strstrip(g_strdelimit(line, "\r\n", ' ')));
        test->details = bt_ctest_keep(reader, details);
    }
}

/* Most writers repeat the message in the text. */
static void close_verdict(BtXmlReader *reader, const BtXmlElement *element)
{
    if (strstr(element->text, reader->gathered->str))
        g_string_truncate(reader->gathered, 0);
    add_output(reader, element->text);
}

/* An earlier or a later attempt, which failed. */
static void open_retry(BtXmlReader *reader, const BtXmlElement *element)
{
    reader->junit->retries++;
    if (reader->test.status == BT_TEST_PASSED && g_str_has_prefix(element->name, "flaky"))
        reader->test.details = BT_PASSED_ON_RETRY;
}

void bt_junit_close_test(BtXmlReader *reader, const BtXmlElement *element G_GNUC_UNUSED)
{
    BtTest *test = &reader->test;
    BtJunitSuite *suite = bt_junit_suite(reader);

    if (reader->junit->retries > 0) {
        g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT, reader->junit->retries);
        add_measurement(reader, "retries", count);
    }
    test->labels = bt_ctest_list(reader->labels);
    test->measurements = (const void *)reader->measurements->data;
    test->measurement_count = reader->measurements->len;
    test->output = reader->gathered->str;
    test->output_size = reader->gathered->len;
    reader->sink->test(reader->sink, test);
    suite->longest = fmax(suite->longest, test->seconds);
    if (!isnan(test->seconds) && !bt_known(test->start_ms))
        suite->tests_sum = fmax(suite->tests_sum, 0) + test->seconds;
    suite->has_run |= test->status != BT_TEST_NOT_RUN;
    suite->has_failed |= test->status == BT_TEST_FAILED;
    suite->has_times |= test->status != BT_TEST_NOT_RUN && !isnan(test->seconds);
}

void bt_junit_give_suite(BtXmlReader *reader, const BtXmlElement *element, int64_t start_ms,
                         double seconds)
{
    const BtJunitSuite *suite = bt_junit_suite(reader);
    BtTest *test = begin_test(reader);

    test->seconds = seconds;
    test->start_ms = start_ms;
    read_outcome(test, suite->has_failed || suite->states_failure ? "failed" : "");
    bt_junit_close_test(reader, element);
}

void bt_junit_open_suite_verdict(BtXmlReader *reader, const BtXmlElement *element)
{
    begin_test(reader);
    open_verdict(reader, element);
}

void bt_junit_close_suite_verdict(BtXmlReader *reader, const BtXmlElement *element)
{
    bt_junit_suite(reader)->has_times = true; /* so that the suite is not given again */
    close_verdict(reader, element);
    bt_junit_close_test(reader, element);
}

static const BtXmlRule property_rules[] = {{"property", open_property, close_property}, {0}};

static const BtXmlRule retry_rules[] = {{"*", NULL, close_output, .is_output = true}, {0}};

const BtXmlRule bt_junit_test_rules[] = {
    {"failure", open_verdict, close_verdict, NULL, BT_TEST_FAILED, .is_output = true},
    {"error", open_verdict, close_verdict, NULL, BT_TEST_FAILED, .is_output = true},
    {"skipped", open_verdict, close_verdict, NULL, BT_TEST_NOT_RUN, .is_output = true},
    {"system-out", NULL, close_output, .is_output = true},
    {"system-err", NULL, close_output, .is_output = true},
    {"properties", NULL, NULL, property_rules},
    {"flakyFailure", open_retry, NULL, retry_rules},
    {"flakyError", open_retry, NULL, retry_rules},
    {"rerunFailure", open_retry, NULL, retry_rules},
    {"rerunError", open_retry, NULL, retry_rules},
    {0},
};
