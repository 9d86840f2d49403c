/* The formats that `import` reads. */
#pragma once

#include "formats/import.h"

/* NULL past the last. */
const BtFormat *bt_format_at(size_t index);
/* NULL if none of them recognises it. */
const BtFormat *bt_format_of(const BtInput *input);
/* Says why an input has no format, and returns false. It may be read from for that. */
bool bt_format_fail_unknown(BtInput *input, GError **error);
