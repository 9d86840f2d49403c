/* What CTest's XML cannot say, carried in processing instructions, which other readers ignore.
 *
 * <?buildtrend {"cpu_ms": 5}?> as the last child of a step or a root replaces fields of what was
 * read, by their names in formats/stream/layout.c. <?buildtrend-section {...}?> in Build is a whole
 * step, as are those for a header and a command. Unknown is null, and bytes are base64. */
#pragma once

#include "formats/stream/layout.h"

/* For a text of `shown` that the reader works out itself, so that it is always stated. */
#define BT_CTEST_INFERRED "\1"

/* Whether these bytes come back from XML as they are. */
bool bt_ctest_is_plain(const void *bytes, size_t size);

/* Appends the instruction that turns `shown`, which is what the XML gives, into `exact`, if they
 * differ. With `alone` it is a whole step, and `shown` is the kind's initial value. */
void bt_ctest_append_exact(GString *out, BtRecordKind kind, const void *shown, const void *exact,
                           bool alone);
