/* The formats that `import` reads. */
#pragma once

#include "formats/format.h"

/* Those that have no header of their own. */
extern const BtFormat bt_format_junit, bt_format_build_stats, bt_format_table_csv,
    bt_format_table_json, bt_format_benchmark;

/* NULL past the last. */
const BtFormat *bt_format_at(size_t index);
/* NULL if none of them recognises it. */
const BtFormat *bt_format_of(const BtInput *input);
/* Says why an input has no format, and returns false. It may be read from for that. */
bool bt_format_fail_unknown(BtInput *input, GError **error);
