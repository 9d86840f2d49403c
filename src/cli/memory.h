/* A history file as a store, for the commands that work on either. */
#pragma once

#include "history/give.h"
#include "store/store.h"

/* It is temporary. `project` and `jobs` are as for bt_history_give. */
BtStore *bt_memory_store_of(BtHistory *history, const char *project, const GArray *jobs,
                            GError **error);
