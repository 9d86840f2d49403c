/* Reads the XML files that CTest submits to a dashboard. Each file is one part. */
#pragma once

#include "formats/format.h"

/* Measurements of a command that stand for its own fields; the second is in bytes. */
#define BT_CTEST_CPU_SECONDS "cpu_seconds"
#define BT_CTEST_PEAK_RSS "peak_rss"

/* A test may report under one of CTest's own names, but CTest's comes last. NULL if it is empty. */
const char *bt_ctest_last_measurement(const BtTest *test, const char *name);
/* The `details` that a test's measurements give, or NULL. */
char *bt_ctest_describe_outcome(const BtTest *test);

/* Whether it is a Done.xml, which must be read after the parts that it finishes. */
bool bt_ctest_is_done(const BtInput *input);

extern const BtFormat bt_format_ctest;
