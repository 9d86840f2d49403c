/* The page's section on whole pipelines and runner minutes. */
#pragma once

#include "store/store.h"

/* Appends nothing for a store with no builds. `project` and `branch` may be NULL; the minutes are
 * those of all branches. */
bool bt_append_pipelines(GString *out, BtStore *store, const char *project, const char *branch,
                         GError **error);
