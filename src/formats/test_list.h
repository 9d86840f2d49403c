/* What `ctest --show-only=json-v1` prints. */
#pragma once

#include "formats/json.h"

/* An object with a member for each test's name, which holds an object of its properties. Tests of
 * one name are merged, since CTest chooses them together. Those that name tests or fixtures are
 * arrays of strings, and PROCESSORS is a number. */
json_t *bt_test_list_load(const char *path, GError **error);
