/* What CMake's instrumentation writes below BUILD/.cmake/instrumentation/v1/data: a snippet for
 * each command, content files with the targets, and an index of snippets for a callback. */
#pragma once

#include "formats/format.h"

/* Any one of the three. An index brings the files that it lists, so it must be a real file. */
extern const BtFormat bt_format_instrumentation;

/* Removes from `paths` the snippets that an index among them will bring. */
void bt_instrumentation_drop_listed(GPtrArray *paths);
