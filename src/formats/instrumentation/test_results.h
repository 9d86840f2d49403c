/* A test's properties, such as WILL_FAIL, can overrule its exit code, and only CTest knows them. So
 * the snippets of a build folder are paired with CTest's logs in Testing/Temporary. */
#pragma once

#include "formats/json.h"

/* Lends what the logs add to the snippet, or NULL. Of a test: "status" (a BtTestStatus), "path" and
 * "reason". Of a call of CTest: "unstarted", a list of tests with "testName" and "path". */
const json_t *bt_snippet_test_result(const char *build_dir, const json_t *snippet);
