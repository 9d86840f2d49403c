/* What a JUnit report adds to the state of an XML document. */
#pragma once

#include "base/text.h"
#include "formats/ctest/reader.h"
#include "formats/decimal.h"

typedef struct {
    size_t path_length; /* before its name was added */
    int64_t start_ms;
    int64_t bare_ms; /* its timestamp taken as UTC, if that has no zone */
    double seconds;  /* as stated */
    bool states_failure;

    /* Of the suites in it. */
    int64_t first_start_ms, last_start_ms;
    guint first_period;
    double sum;
    double tests_sum; /* of its own tests that have no start */
    /* Of the tests in it, at any depth. */
    double longest; /* or of a suite */
    bool has_run, has_failed, has_times;
} BtJunitSuite;

struct BtJunit {
    int64_t most_bytes;   /* of a test's output */
    BtDecimalMarks marks; /* of the times that have been seen */
    GArray *suites;       /* those that are open, after one that stands for the document */
    GArray *periods;      /* of the suites that have ended within those */
    int64_t written_ms;   /* the file's time, if there is a file */
    int64_t offset_ms;    /* of the times with no zone from UTC, once there has been one */
    GString *suite_path;
    const char *zone;     /* among the properties of a suite */
    const char *property; /* of the test, whose value is its text */
    int64_t retries;
};

/* The innermost. */
static inline BtJunitSuite *bt_junit_suite(const BtXmlReader *reader)
{
    return &g_array_index(reader->junit->suites, BtJunitSuite, reader->junit->suites->len - 1);
}

static inline const char *bt_junit_text(const BtXmlElement *element, const char *attribute)
{
    return bt_or(bt_xml_attribute(element, attribute), "");
}

/* cases.c */
extern const BtXmlRule bt_junit_test_rules[];
BtXmlHandler bt_junit_open_test, bt_junit_close_test;
BtXmlHandler bt_junit_open_suite_verdict, bt_junit_close_suite_verdict;
double bt_junit_read_seconds(BtXmlReader *reader, const BtXmlElement *element);
/* `seconds` is the element's length. `bare_ms` may be NULL: see BtJunitSuite. */
int64_t bt_junit_read_start(BtXmlReader *reader, const BtXmlElement *element, double seconds,
                            int64_t *bare_ms);
/* Gives the innermost suite as a test. */
void bt_junit_give_suite(BtXmlReader *reader, const BtXmlElement *element, int64_t start_ms,
                         double seconds);
