/* Rebuilds the nesting of a timings record's flat list of sections. */
#pragma once

#include "base/error.h"
#include "model/step.h"

/* Gives each section its key, kept in `strings`, and puts parents first, in start order.
 * `parents[i]` is the title that section i names as its parent, or NULL. The list may have
 * children before their parent or after it, and may lack parents that were never closed. */
bool bt_sections_arrange(BtSection *sections, const char *const *parents, size_t count,
                         GStringChunk *strings, GError **error);
