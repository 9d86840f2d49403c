/* How many of `ctest -j`'s job slots a test takes. */
#pragma once

#include "model/step.h"

enum { BT_MAX_PROCESSORS = 4096 };

/* Its PROCESSORS, else 1. */
guint bt_test_processors(const BtTest *test);
/* A stated number, or NAN, brought within bounds. */
guint bt_processors_bounded(double stated);
