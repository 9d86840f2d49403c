/* The file that clang's -ftime-trace writes for one compile. */
#pragma once

#include "formats/format.h"

extern const BtFormat bt_format_time_trace;

/* Does the work of the format's `read`, which must follow, on any thread. `passes` are the paths of
 * the same compile's traces for GPUs, which count as part of it. */
void bt_trace_parse_ahead(BtInput *input, const GSList *passes);
