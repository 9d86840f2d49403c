#include "base/limits.h"

BtLimits bt_limits = {
    .body_bytes = INT64_C(8) << 30,
    .unpacked_bytes = INT64_C(16) << 30,
    .field_bytes = INT64_C(256) << 20,
    .nesting = 128,
};
