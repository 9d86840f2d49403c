/* The file beside a history that keeps the lines that could not be read. */
#pragma once

#include "base/error.h"

/* Adds those of `lines` that it does not have yet, and empties `lines`. */
bool bt_damaged_keep(const char *history_path, GString *lines, GError **error);
