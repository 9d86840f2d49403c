/* The Make rule that a compiler writes with -MD. */
#pragma once

#include "base/error.h"

/* Splits the first rule into its targets and prerequisites, unescaped in place, and lends them from
 * `text`. Later rules, such as those of -MP, are skipped. A message names no file. */
bool bt_depfile_parse(GString *text, GPtrArray *targets, GPtrArray *prerequisites, GError **error);
