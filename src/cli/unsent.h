/* CMake deletes its instrumentation's data after the callback, even if that fails. So a build that
 * cannot be stored is kept in the build folder, and the next callback stores it. Both functions do
 * nothing unless `paths` is one index, where CMake writes it. */
#pragma once

#include "formats/import.h"

void bt_unsent_keep(const char *const *paths, const BtImportOptions *options);
void bt_unsent_store(const char *const *paths, const BtImportOptions *options, BtSink *sink);
