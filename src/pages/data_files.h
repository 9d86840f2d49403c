/* The files in the static site's app/data. Each is a script, so that it loads from file:// too: a
 * call that hands over a JSON object, compressed by zlib and in Base64. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct BtDataFiles BtDataFiles;

BtDataFiles *bt_data_files_new(void);
void bt_data_files_free(BtDataFiles *files);

/* Adds STEM.js, and gives its size, or -1. Several threads may add at once. */
int64_t bt_data_files_add(BtDataFiles *files, const char *stem, const GString *json,
                          GError **error);
/* Of all so far. No thread may be adding. */
int64_t bt_data_files_size(const BtDataFiles *files);
/* Also removes those that an earlier run left there. */
bool bt_data_files_write(const BtDataFiles *files, const char *folder, GError **error);
