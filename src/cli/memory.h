/* A history file as a store, for the commands that work on either. */
#pragma once

#include "history/history.h"
#include "store/store.h"

/* It is in memory, so what is written to it reaches no file. `project` may be NULL. */
BtStore *bt_memory_store_of(BtHistory *history, const char *project, GError **error);
