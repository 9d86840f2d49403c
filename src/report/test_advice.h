/* The text of the advice of the kind `test`. */
#pragma once

#include "analysis/schedule/late_tests.h"

/* `longest` is the time of the build's longest test, by which CTest may have sorted that. */
char *bt_describe_test_advice(const BtLateTests *late, double longest);
