/* Sorts the PATHs of `pages` into what the history takes and what becomes packs. */
#pragma once

#include "detail/detail.h"
#include "formats/import_options.h"

/* A bad file is reported, and the others are still merged. Returns how many paths had one.
 * `options` are for the builds that are packed here. */
guint bt_detail_merge_paths(BtDetail *detail, BtHistory *history, const char *const *paths,
                            const BtImportOptions *options);
