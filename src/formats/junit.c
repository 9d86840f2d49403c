#include "formats/junit.h"

#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/ctest/kept.h"
#include "formats/ctest/reader.h"
#include "formats/decimal.h"

#include <string.h>

enum { SHOWN_CHARACTERS = 60, DETAIL_CHARACTERS = 200, TEXT_BLOCK_BYTES = 4096 };
enum { GROUP, SUITE };

typedef struct {
    size_t path_length; /* before its name was added */
    int64_t start_ms;
    double seconds;                     /* as stated */
    bool states_failure, has_bare_time; /* with no zone */

    /* Of the suites in it. */
    int64_t first_start_ms, last_start_ms, end_ms;
    double sum;
    /* Of the tests in it, at any depth. */
    double longest; /* or of a suite */
    bool has_run, has_failed, has_times;
} Suite;

#define SUITE_INIT                                                                                 \
    ((Suite){.start_ms = BT_UNKNOWN,                                                               \
             .seconds = NAN,                                                                       \
             .first_start_ms = BT_UNKNOWN,                                                         \
             .last_start_ms = BT_UNKNOWN,                                                          \
             .end_ms = BT_UNKNOWN,                                                                 \
             .sum = NAN,                                                                           \
             .longest = NAN})

typedef struct {
    BtSink *sink;
    BtPart part;
    GStringChunk *part_text;
    BtMarks marks;  /* of the times that have been seen */
    GArray *suites; /* those that are open, after one that stands for the document */
    GString *suite_path;

    /* The test that is being read. */
    BtTest test;
    GStringChunk *test_text;
    GString *name, *output;
    GArray *measurements;
    GPtrArray *labels;
    const char *zone;     /* among the properties of a suite */
    const char *property; /* whose value is its text */
    int64_t retries;
} Reader;

static const char *attribute(const BtXmlElement *element, const char *name)
{
    return bt_or(bt_xml_attribute(element, name), "");
}

/* A time that cannot be told costs only itself. */
static double read_seconds(Reader *reader, const BtXmlElement *element)
{
    const char *text = bt_or(attribute(element, "time"), attribute(element, "duration"));
    BtReadings readings = bt_decimal_read_duration(text);

    reader->marks |= bt_decimal_evidence(readings);
    double seconds = bt_decimal_choose(readings, strchr(text, ',') ? reader->marks : BT_MARK_POINT);
    if (!*text || (seconds >= 0 && seconds <= bt_ms_to_seconds(BT_MAX_TIME_MS)))
        return seconds;

    g_autofree char *name = bt_text_shorten(attribute(element, "name"), SHOWN_CHARACTERS);
    g_autofree char *shown = bt_text_shorten(text, SHOWN_CHARACTERS);
    g_autofree char *both =
        isnan(seconds) && bt_decimal_is_number(readings) ? bt_decimal_describe(readings) : NULL;
    bt_xml_warn(element, "the time of '%s' is left out: '%s' %s%s", name, shown,
                both ? "may be " : "is not a duration", bt_or(both, ""));
    return NAN;
}

static int64_t read_start(const BtXmlElement *element)
{
    const char *text = attribute(element, "timestamp");
    g_autoptr(GError) cause = NULL;
    BtTimeSpan time;

    if (!*text)
        return BT_UNKNOWN;
    /* GoogleTest gives what never ran the epoch, in the local zone. */
    if (bt_time_parse(text, &time, &cause))
        return time.start_ms > BT_DAY_MS ? time.start_ms : BT_UNKNOWN;
    bt_xml_warn(element, "the timestamp is left out: %s", cause->message);
    return BT_UNKNOWN;
}

static const char *keep_word(Reader *reader, const char *text)
{
    return bt_nonempty(g_strstrip(g_string_chunk_insert(reader->part_text, text)));
}

static bool open_site(void *context, const BtXmlElement *element, GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;

    bt_ctest_read_site(element, &reader->part, reader->part_text);
    if (reader->part.stamp)
        bt_ctest_read_stamp(&reader->part);
    return true;
}

static Suite *innermost(const Reader *reader)
{
    return &g_array_index(reader->suites, Suite, reader->suites->len - 1);
}

/* The others tell of the machine and its user, and are not kept. */
static bool open_suite_property(void *context, const BtXmlElement *element,
                                GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;

    if (bt_equal(attribute(element, "name"), "user.timezone"))
        reader->zone = keep_word(reader, attribute(element, "value"));
    if (bt_equal(attribute(element, "name"), "ant.version")) /* which writes UTC in any zone */
        innermost(reader)->has_bare_time = false;
    if (bt_equal(attribute(element, "name"), "track"))
        reader->part.group = keep_word(reader, attribute(element, "value"));
    return true;
}

static bool close_suite_properties(void *context, const BtXmlElement *element G_GNUC_UNUSED,
                                   GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;
    Suite *suite = innermost(reader);

    if (reader->zone && suite->has_bare_time && bt_known(suite->start_ms))
        suite->start_ms = bt_time_from_local(suite->start_ms, reader->zone);
    suite->has_bare_time = false;
    reader->zone = NULL;
    return true;
}

static char *keep(Reader *reader, const char *text)
{
    return g_string_chunk_insert(reader->test_text, text);
}

static void add_measurement(Reader *reader, const char *name, const char *text)
{
    double number;
    BtMeasurement measurement = {keep(reader, name),
                                 bt_parse_double(text, &number) ? "numeric/double" : "text/string",
                                 keep(reader, text)};

    g_array_append_val(reader->measurements, measurement);
}

static void add_property(Reader *reader, const char *name, const char *value)
{
    if (bt_word_index(BT_CHOICES("cmake_labels", "label", "labels", "tag", "tags", "category"),
                      name) < 0) {
        add_measurement(reader, name, value);
        return;
    }
    g_auto(GStrv) labels = g_strsplit(value, ";", -1);
    for (char **label = labels; *label; label++) {
        if (*g_strstrip(*label))
            g_ptr_array_add(reader->labels, keep(reader, *label));
    }
}

static bool open_property(void *context, const BtXmlElement *element, GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;
    const char *name = attribute(element, "name"), *value = bt_xml_attribute(element, "value");

    reader->property = *name && !value ? keep(reader, name) : NULL;
    if (*name && value)
        add_property(reader, name, value);
    return true;
}

static bool close_property(void *context, const BtXmlElement *element, GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;

    if (reader->property)
        add_property(reader, reader->property, g_strstrip(element->text));
    return true;
}

/* Until it is given a name, the test stands for its suite. */
static BtTest *begin_test(Reader *reader)
{
    g_string_chunk_clear(reader->test_text);
    g_string_truncate(reader->output, 0);
    g_array_set_size(reader->measurements, 0);
    g_ptr_array_set_size(reader->labels, 0);
    reader->retries = 0;
    reader->test = BT_TEST_INIT;
    reader->test.suite = g_string_chunk_insert_len(reader->test_text, reader->suite_path->str,
                                                   MAX((gssize)reader->suite_path->len - 1, 0));
    reader->test.name = bt_or(reader->test.suite, "testsuite");
    return &reader->test;
}

/* CTest and Jest repeat the name as the class, and a test with no class goes by its suites. */
static void name_test(Reader *reader, const char *class_name, const char *name)
{
    size_t length = strlen(class_name);

    g_string_assign(reader->name, length ? "" : reader->suite_path->str);
    if (length && !(g_str_has_prefix(name, class_name) && (!name[length] || name[length] == '.')))
        g_string_append_c(g_string_append(reader->name, class_name), '.');
    reader->test.name = g_string_append(reader->name, name)->str;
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
static void read_other_attributes(Reader *reader, const BtXmlElement *element)
{
    const char *const *standard = BT_CHOICES("name", "classname", "time", "duration", "timestamp",
                                             "line", "id", "value_param", "type_param");
    double number;

    for (const char *const *pair = element->attributes; *pair; pair += 2) {
        if (bt_word_index(standard, pair[0]) < 0 && bt_parse_double(pair[1], &number))
            add_measurement(reader, pair[0], pair[1]);
    }
}

static bool open_test(void *context, const BtXmlElement *element, GError **error)
{
    Reader *reader = context;
    const char *class_name = attribute(element, "classname");
    const char *name = bt_or(attribute(element, "name"), class_name);
    BtTest *test = begin_test(reader);

    if (!*name && !bt_xml_attribute(element, "name"))
        return bt_fail(error, BT_ERROR_INPUT, "a <testcase> has no name");
    name_test(reader, class_name, name);
    test->seconds = read_seconds(reader, element);
    test->start_ms = read_start(element);
    test->path = bt_nonempty(keep(reader, attribute(element, "file")));
    read_outcome(test, attribute(element, "status"));
    read_outcome(test, attribute(element, "result"));
    if (test->status == BT_TEST_NOT_RUN && g_str_has_prefix(name, "DISABLED_"))
        read_outcome(test, "disabled");
    read_other_attributes(reader, element);
    return true;
}

static bool add_output(Reader *reader, const char *text, GError **error)
{
    if (!*bt_skip_blanks(text))
        return true;
    if ((int64_t)(reader->output->len + strlen(text)) > bt_limits.field_bytes)
        return bt_fail(error, BT_ERROR_LIMIT,
                       "a test's output is longer than the limit for a text");
    if (reader->output->len && reader->output->str[reader->output->len - 1] != '\n')
        g_string_append_c(reader->output, '\n');
    g_string_append(reader->output, text);
    return true;
}

static bool close_output(void *context, const BtXmlElement *element, GError **error)
{
    return add_output(context, element->text, error);
}

/* <failure>, <error> or <skipped>. The first failure gives the reason. */
static bool open_verdict(void *context, const BtXmlElement *element, GError **error)
{
    Reader *reader = context;
    BtTest *test = &reader->test;
    const char *message = attribute(element, "message");
    const char *reason = bt_or(message, attribute(element, "type"));
    bool has_reason = test->status == BT_TEST_FAILED && strchr(test->details, '(');

    if (has_reason || (test->status == BT_TEST_FAILED && element->tag == BT_TEST_NOT_RUN))
        return add_output(reader, message, error);
    if (bt_equal(test->details, "Disabled") && element->tag == BT_TEST_NOT_RUN)
        return true;
    /* CTest reports as skipped a test that could not be started. */
    read_outcome(test, g_str_has_prefix(reason, "Unable to find") && element->tag == BT_TEST_NOT_RUN
                           ? "notrun"
                           : element->name);
    if (*reason) {
        g_autofree char *line = bt_text_shorten(reason, DETAIL_CHARACTERS);
        g_autofree char *details =
            g_strdup_printf("%s (%s)", test->details, g_strstrip(g_strdelimit(line, "\r\n", ' ')));
        test->details = keep(reader, details);
    }
    return add_output(reader, message, error);
}

/* Most writers repeat the message in the text. */
static bool close_verdict(void *context, const BtXmlElement *element, GError **error)
{
    Reader *reader = context;

    if (strstr(element->text, reader->output->str))
        g_string_truncate(reader->output, 0);
    return add_output(reader, element->text, error);
}

/* An earlier or a later attempt, which failed. */
static bool open_retry(void *context, const BtXmlElement *element, GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;

    reader->retries++;
    if (reader->test.status == BT_TEST_PASSED && g_str_has_prefix(element->name, "flaky"))
        reader->test.details = BT_PASSED_ON_RETRY;
    return true;
}

static bool close_test(void *context, const BtXmlElement *element G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;
    BtTest *test = &reader->test;
    Suite *suite = innermost(reader);

    if (reader->retries > 0) {
        g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT, reader->retries);
        add_measurement(reader, "retries", count);
    }
    test->labels = bt_ctest_list(reader->labels);
    test->measurements = (const void *)reader->measurements->data;
    test->measurement_count = reader->measurements->len;
    test->output = reader->output->str;
    test->output_size = reader->output->len;
    reader->sink->test(reader->sink, test);
    suite->longest = fmax(suite->longest, test->seconds);
    suite->has_run |= test->status != BT_TEST_NOT_RUN;
    suite->has_failed |= test->status == BT_TEST_FAILED;
    suite->has_times |= test->status != BT_TEST_NOT_RUN && !isnan(test->seconds);
    return true;
}

static bool open_suite_verdict(void *context, const BtXmlElement *element, GError **error)
{
    begin_test(context);
    return open_verdict(context, element, error);
}

static bool close_suite_verdict(void *context, const BtXmlElement *element, GError **error)
{
    innermost(context)->has_times = true; /* so that the suite is not given again */
    return close_verdict(context, element, error) && close_test(context, element, error);
}

static bool open_suite(void *context, const BtXmlElement *element, GError **error)
{
    Reader *reader = context;
    const char *name = attribute(element, "name");
    Suite suite = SUITE_INIT;

    suite.path_length = reader->suite_path->len;
    suite.start_ms = read_start(element);
    suite.has_bare_time =
        g_regex_match_simple("[T ][0-9:.,]+$", attribute(element, "timestamp"), G_REGEX_RAW, 0);
    suite.seconds = read_seconds(reader, element);
    suite.states_failure = g_ascii_strtod(attribute(element, "errors"), NULL) > 0 ||
                           g_ascii_strtod(attribute(element, "failures"), NULL) > 0;
    g_array_append_val(reader->suites, suite);
    if (element->tag == SUITE && *name)
        g_string_append_c(g_string_append(reader->suite_path, name), '.');
    /* Every test in it may repeat the path. */
    return reader->suite_path->len <= TEXT_BLOCK_BYTES ||
           bt_fail(error, BT_ERROR_LIMIT, "the suites' names are longer than the limit of %d bytes",
                   TEXT_BLOCK_BYTES);
}

/* Its stated time, unless what is in it shows that to be wrong. Writers cut to whole seconds. */
static double elapsed(const Suite *suite)
{
    double stated = suite->seconds, slack = stated == floor(stated) ? 1 : 0;
    double span =
        bt_known(suite->end_ms) ? bt_ms_to_seconds(suite->end_ms - suite->first_start_ms) : NAN;
    double inner = isnan(span) ? suite->sum : span;
    bool adds_up_overlap = suite->first_start_ms != suite->last_start_ms && span + 1 < stated &&
                           fabs(stated - suite->sum) < 1;

    if (isnan(stated) && isnan(inner))
        return NAN;
    if (isnan(stated) || stated + slack < suite->longest || adds_up_overlap)
        return fmax(inner, suite->longest);
    return stated;
}

static bool close_suite(void *context, const BtXmlElement *element, GError **error)
{
    Reader *reader = context;
    Suite *suite = innermost(reader), *outer = suite - 1;
    int64_t start_ms = bt_min_known(suite->start_ms, suite->first_start_ms);
    double seconds = elapsed(suite);

    /* Where only the suite has a time, or tells of a failure, it is a test itself. */
    if (element->tag == SUITE &&
        (suite->has_run ? !suite->has_times && seconds > 0 : suite->states_failure)) {
        BtTest *test = begin_test(reader);
        test->seconds = seconds;
        test->start_ms = start_ms;
        read_outcome(test, suite->has_failed || suite->states_failure ? "failed" : "");
        close_test(reader, element, error);
    }
    outer->first_start_ms = bt_min_known(outer->first_start_ms, start_ms);
    outer->last_start_ms = MAX(outer->last_start_ms, start_ms);
    outer->end_ms = MAX(outer->end_ms, bt_time_after(start_ms, seconds));
    if (!isnan(seconds))
        outer->sum = fmin(fmax(outer->sum, 0) + seconds, bt_ms_to_seconds(BT_MAX_TIME_MS));
    outer->longest = fmax(outer->longest, isnan(seconds) ? suite->longest : seconds);
    outer->has_run |= suite->has_run;
    outer->has_failed |= suite->has_failed;
    outer->has_times |= suite->has_times;
    g_string_truncate(reader->suite_path, suite->path_length);
    g_array_set_size(reader->suites, reader->suites->len - 1);
    return true;
}

static const BtXmlRule property_rules[] = {{"property", open_property, close_property}, {0}};

static const BtXmlRule retry_rules[] = {{"*", NULL, close_output}, {0}};

static const BtXmlRule test_rules[] = {
    {"failure", open_verdict, close_verdict, NULL, BT_TEST_FAILED},
    {"error", open_verdict, close_verdict, NULL, BT_TEST_FAILED},
    {"skipped", open_verdict, close_verdict, NULL, BT_TEST_NOT_RUN},
    {"system-out", NULL, close_output},
    {"system-err", NULL, close_output},
    {"properties", NULL, NULL, property_rules},
    {"flakyFailure", open_retry, NULL, retry_rules},
    {"flakyError", open_retry, NULL, retry_rules},
    {"rerunFailure", open_retry, NULL, retry_rules},
    {"rerunError", open_retry, NULL, retry_rules},
    {0},
};

static const BtXmlRule suite_property_rules[] = {{"property", open_suite_property}, {0}};

static const BtXmlRule suite_rules[] = {
    {"testcase", open_test, close_test, test_rules},
    {"testsuite", open_suite, close_suite, suite_rules, SUITE},
    {"testsuites", open_suite, close_suite, suite_rules, GROUP},
    {"properties", NULL, close_suite_properties, suite_property_rules},
    {"failure", open_suite_verdict, close_suite_verdict, NULL, BT_TEST_FAILED},
    {"error", open_suite_verdict, close_suite_verdict, NULL, BT_TEST_FAILED},
    {0},
};

static const BtXmlRule roots[] = {
    {"Site", open_site, NULL, suite_rules},
    {"testsuite", open_suite, close_suite, suite_rules, SUITE, .amid_text = true},
    {"testsuites", open_suite, close_suite, suite_rules, GROUP, .amid_text = true},
    {0},
};

/* So that "1,234" can go by the times that follow it too. */
static BtMarks survey_head(const BtInput *input)
{
    BtMarks marks = 0;

    for (const char *at = bt_input_head(input, NULL); (at = strstr(at, "time=")) != NULL;) {
        at += strlen("time=");
        at += *at != '\0';
        g_autofree char *text = g_strndup(at, strcspn(at, "\"'="));
        marks |= bt_decimal_evidence(bt_decimal_read_duration(text));
    }
    return marks;
}

static bool give_part(Reader *reader, const BtInput *input, GError **error)
{
    BtPart *part = &reader->part;
    const Suite *document = innermost(reader);
    BtReceipt receipt;

    bt_part_cover(part, document->first_start_ms, elapsed(document));
    if (!bt_known(part->start_ms))
        part->seconds = elapsed(document);
    part->kind = "junit";
    part->digest = bt_input_digest(input);
    return reader->sink->part(reader->sink, part, &receipt, error);
}

static bool read_report(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(GStringChunk) part_text = g_string_chunk_new(TEXT_BLOCK_BYTES);
    g_autoptr(GStringChunk) test_text = g_string_chunk_new(TEXT_BLOCK_BYTES);
    g_autoptr(GArray) suites = g_array_new(false, false, sizeof(Suite));
    g_autoptr(GArray) measurements = g_array_new(false, false, sizeof(BtMeasurement));
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_autoptr(GString) suite_path = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    const Suite document = SUITE_INIT;
    Reader reader = {
        .sink = sink,
        .part = BT_PART_INIT,
        .part_text = part_text,
        .marks = survey_head(input),
        .suites = g_array_append_val(suites, document),
        .suite_path = suite_path,
        .test_text = test_text,
        .name = name,
        .output = output,
        .measurements = measurements,
        .labels = labels,
    };

    return bt_xml_walk(input, roots, &reader, error) && give_part(&reader, input, error);
}

static bool is_in_site(const BtInput *input)
{
    size_t size;
    const char *head = bt_input_head(input, &size);
    g_autoptr(BtInput) copy = strstr(head, "<testsuite")
                                  ? bt_input_from_memory(bt_input_name(input), head, size, NULL)
                                  : NULL;
    g_autoptr(BtCtestUnread) first = copy ? bt_ctest_unread_find(copy) : NULL;

    return first && g_str_has_prefix(first->file_name, "testsuite");
}

static bool recognises(const BtInput *input)
{
    return bt_xml_has_root(input, roots + 1) || is_in_site(input);
}

const BtFormat bt_format_junit = {"JUnit XML", recognises, read_report};
