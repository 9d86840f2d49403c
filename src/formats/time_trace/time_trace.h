/* The file that clang's -ftime-trace writes for one compile. */
#pragma once

#include "formats/import.h"

extern const BtFormat bt_format_time_trace;
