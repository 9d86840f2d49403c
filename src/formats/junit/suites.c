/* JUnit XML, as test frameworks write it and as CDash takes it inside <Site>: the suites.
 *
 * The build's length is the outermost `time`, unless that is less than one suite or test took, or
 * adds up suites that overlap. Otherwise it is the time in which suites ran by their `timestamp`,
 * else the sum of the suites or tests. It is at least the longest test. */
#include "base/limits.h"
#include "base/timestamp.h"
#include "formats/ctest/unread.h"
#include "formats/format.h"
#include "formats/junit/reader.h"

#include <string.h>
#include <sys/stat.h>

enum { MOST_PATH_BYTES = 4096, LEAST_OUTPUT_LIMIT = 16 << 20 };
enum { GROUP, SUITE, SITE };

#define SUITE_INIT                                                                                 \
    ((BtJunitSuite){.start_ms = BT_UNKNOWN,                                                        \
                    .seconds = NAN,                                                                \
                    .first_start_ms = BT_UNKNOWN,                                                  \
                    .last_start_ms = BT_UNKNOWN,                                                   \
                    .bare_ms = BT_UNKNOWN,                                                         \
                    .sum = NAN,                                                                    \
                    .tests_sum = NAN,                                                              \
                    .longest = NAN})

/* The others describe the machine and its user, and are not kept. */
static void open_suite_property(BtXmlReader *reader, const BtXmlElement *element)
{
    if (bt_equal(bt_junit_text(element, "name"), "user.timezone") && !reader->junit->zone)
        reader->junit->zone = bt_ctest_keep_word(reader, bt_junit_text(element, "value"));
    if (bt_equal(bt_junit_text(element, "name"), "ant.version")) /* which writes UTC in any zone */
        reader->junit->zone = "UTC";
    if (bt_equal(bt_junit_text(element, "name"), "track"))
        reader->part.group = bt_ctest_keep_word(reader, bt_junit_text(element, "value"));
}

static void close_suite_properties(BtXmlReader *reader, const BtXmlElement *element G_GNUC_UNUSED)
{
    BtJunitSuite *suite = bt_junit_suite(reader);

    if (reader->junit->zone && bt_known(suite->bare_ms))
        suite->start_ms = bt_time_from_local(suite->bare_ms, reader->junit->zone);
    reader->junit->zone = NULL;
}

static void open_suite(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *name = bt_junit_text(element, "name");
    BtJunitSuite suite = SUITE_INIT;

    suite.path_length = reader->junit->suite_path->len;
    suite.first_period = reader->junit->periods->len;
    suite.seconds = bt_junit_read_seconds(reader, element);
    suite.start_ms = bt_junit_read_start(reader, element, suite.seconds, &suite.bare_ms);
    suite.states_failure = g_ascii_strtod(bt_junit_text(element, "errors"), NULL) > 0 ||
                           g_ascii_strtod(bt_junit_text(element, "failures"), NULL) > 0;
    g_array_append_val(reader->junit->suites, suite);
    if (element->tag == SUITE && *name)
        g_string_append_c(g_string_append(reader->junit->suite_path, name), '.');
    /* Every test in it may repeat the path. */
    if (reader->junit->suite_path->len > MOST_PATH_BYTES)
        bt_fail(element->error, BT_ERROR_LIMIT,
                "the suites' names are longer than the limit of %d bytes", MOST_PATH_BYTES);
}

/* The time in which the suites in it ran. Drops their periods. */
static double take_span(GArray *periods, const BtJunitSuite *suite)
{
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(BtPeriod));

    for (guint i = suite->first_period; i < periods->len; i++)
        g_array_append_val(own, g_array_index(periods, BtPeriod, i));
    g_array_set_size(periods, suite->first_period);
    return bt_ms_to_seconds(bt_periods_elapsed_ms(own));
}

/* Its stated time, unless what is in it shows that to be wrong. Writers cut to whole seconds. */
static double elapsed(GArray *periods, const BtJunitSuite *suite)
{
    double stated = suite->seconds, slack = stated == floor(stated) ? 1 : 0;
    double span = take_span(periods, suite);
    double inner = isnan(span) ? suite->sum : span;
    bool adds_up_overlap = suite->first_start_ms != suite->last_start_ms && span + 1 < stated &&
                           fabs(stated - suite->sum) < 1;

    if (isnan(stated) && isnan(inner))
        return MIN(bt_ms_to_seconds(BT_MAX_TIME_MS), suite->tests_sum); /* NaN stays */
    if (isnan(stated) || stated + slack < suite->longest || adds_up_overlap)
        return fmax(inner, suite->longest);
    return fmax(stated, suite->longest);
}

static void close_suite(BtXmlReader *reader, const BtXmlElement *element)
{
    BtJunitSuite *suite = bt_junit_suite(reader), *outer = suite - 1;
    int64_t start_ms = bt_min_known(suite->start_ms, suite->first_start_ms);
    double seconds = elapsed(reader->junit->periods, suite);
    BtPeriod period = {start_ms, bt_time_after(start_ms, seconds), BT_LONGEST_PAUSE_MS};

    /* Where only the suite has a time, or reports a failure, it is a test itself. */
    if (element->tag == SUITE &&
        (suite->has_run ? !suite->has_times && seconds > 0 : suite->states_failure))
        bt_junit_give_suite(reader, element, start_ms, seconds);
    outer->first_start_ms = bt_min_known(outer->first_start_ms, start_ms);
    outer->last_start_ms = MAX(outer->last_start_ms, start_ms);
    if (bt_known(period.end_ms))
        g_array_append_val(reader->junit->periods, period);
    if (!isnan(seconds))
        outer->sum = fmin(fmax(outer->sum, 0) + seconds, bt_ms_to_seconds(BT_MAX_TIME_MS));
    outer->longest = fmax(outer->longest, isnan(seconds) ? suite->longest : seconds);
    outer->has_run |= suite->has_run;
    outer->has_failed |= suite->has_failed;
    outer->has_times |= suite->has_times;
    g_string_truncate(reader->junit->suite_path, suite->path_length);
    g_array_set_size(reader->junit->suites, reader->junit->suites->len - 1);
}

static void close_root(BtXmlReader *reader, const BtXmlElement *element)
{
    if (element->tag != SITE)
        close_suite(reader, element);

    const BtJunitSuite *document = bt_junit_suite(reader);
    double seconds = elapsed(reader->junit->periods, document);
    bt_part_cover(&reader->part, document->first_start_ms, seconds);
    if (!bt_known(reader->part.start_ms))
        reader->part.seconds = seconds;
    reader->part.kind = "junit";
}

static const BtXmlRule suite_property_rules[] = {{"property", open_suite_property}, {0}};

static const BtXmlRule suite_rules[] = {
    {"testcase", bt_junit_open_test, bt_junit_close_test, bt_junit_test_rules},
    {"testsuite", open_suite, close_suite, suite_rules, SUITE},
    {"testsuites", open_suite, close_suite, suite_rules, GROUP},
    {"properties", NULL, close_suite_properties, suite_property_rules},
    {"failure", bt_junit_open_suite_verdict, bt_junit_close_suite_verdict, NULL, BT_TEST_FAILED,
     .is_output = true},
    {"error", bt_junit_open_suite_verdict, bt_junit_close_suite_verdict, NULL, BT_TEST_FAILED,
     .is_output = true},
    {0},
};

static const BtXmlRule roots[] = {
    {"Site", bt_ctest_open_site, close_root, suite_rules, SITE},
    {"testsuite", open_suite, close_root, suite_rules, SUITE, .amid_text = true},
    {"testsuites", open_suite, close_root, suite_rules, GROUP, .amid_text = true},
    {0},
};

/* So that "1,234" can use the decimal mark of later times too. */
static BtDecimalMarks find_decimal_marks(const BtInput *input)
{
    BtDecimalMarks marks = 0;

    for (const char *at = bt_input_head(input, NULL); (at = strstr(at, "time=")) != NULL;) {
        at += strlen("time=");
        at += *at != '\0';
        g_autofree char *text = g_strndup(at, strcspn(at, "\"'="));
        marks |= bt_decimal_required_mark(bt_decimal_read_duration(text));
    }
    return marks;
}

static bool read_report(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(GArray) suites = g_array_new(false, false, sizeof(BtJunitSuite));
    g_autoptr(GArray) periods = g_array_new(false, false, sizeof(BtPeriod));
    g_autoptr(GString) suite_path = g_string_new(NULL);
    struct stat file;
    bool is_file = bt_input_path(input) && stat(bt_input_path(input), &file) == 0;
    /* A test's output is in memory several times over until it is stored. */
    int64_t most_bytes =
        MIN(bt_limits.field_bytes, MAX(bt_limits.field_bytes / 16, LEAST_OUTPUT_LIMIT));
    struct BtJunit junit = {most_bytes,
                            find_decimal_marks(input),
                            g_array_append_vals(suites, &SUITE_INIT, 1),
                            periods,
                            is_file ? bt_file_time_ms(file.st_mtim) : 0,
                            is_file ? BT_UNKNOWN : 0,
                            suite_path};

    return bt_ctest_read(input, roots, most_bytes, &junit, sink, error);
}

static bool recognises(const BtInput *input)
{
    g_autoptr(BtCtestUnread) in_site =
        strstr(bt_input_head(input, NULL), "<testsuite") ? bt_ctest_unread_peek(input) : NULL;

    return bt_xml_has_root(input, roots + 1) ||
           (in_site && g_str_has_prefix(in_site->file_name, "testsuite"));
}

const BtFormat bt_format_junit = {"JUnit XML", recognises, read_report};
