/* A history and its detail as a temporary store. `project` may be NULL. */
#pragma once

#include "detail/detail.h"
#include "history/give.h"
#include "store/store.h"

/* `jobs` is as in BtGiveOptions. */
BtStore *bt_detail_open_store(const BtDetail *detail, BtHistory *history, const char *project,
                              const GArray *jobs, GError **error);
/* The same for all jobs, and then drops the packs that are no longer recent from `detail`. */
BtStore *bt_detail_open_and_prune(BtDetail *detail, BtHistory *history, const char *project,
                                  GError **error);
