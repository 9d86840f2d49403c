/* The flags and variables that adjust base/limits.h. */
#pragma once

#include "base/params.h"

/* The rows for a table of flags. */
/* clang-format off */
#define BT_INPUT_LIMIT_FLAGS                                                                       \
    {"max-unpacked", "SIZE", "The largest file, once unpacked (default: 16G)"},                    \
    {"max-field", "SIZE", "The longest text, attachment or line (default: 256M)"},                 \
    {"max-steps", "N", "How many steps a build may have (default: 3000000)"},                      \
    {"max-nesting", "N", "How deep elements, values and sections may nest (default: 128)"}
/* clang-format on */

/* Sets each limit whose --max-NAME is declared: from that flag, else from BUILDTREND_MAX_NAME. */
bool bt_cli_read_limits(const BtParams *params, GError **error);
