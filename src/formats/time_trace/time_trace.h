/* The file that clang's -ftime-trace writes for one compile. A header's relative path starts where
 * another input says the compile ran, else at the build folder. Without a source folder from those
 * inputs or CMakeCache.txt, the project's headers keep their absolute paths. */
#pragma once

#include "formats/format.h"

extern const BtFormat bt_format_time_trace;

/* Does the work of the format's `read`, which must follow, on any thread. `passes` are the paths of
 * the same compile's traces for GPUs, which count as part of it. */
void bt_trace_parse_ahead(BtInput *input, const GSList *passes);
