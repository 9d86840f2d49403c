/* Keeps the detail file bounded. */
#pragma once

#include "detail/detail.h"
#include "store/store.h"

/* With more packs than are worth loading at once, the time up to which to load and prune first;
 * else INT64_MAX. */
int64_t bt_detail_backlog_ms(const BtDetail *detail);

/* Drops old packs, and keeps the findings that came from them. `store` holds the history and the
 * packs up to `until_ms`. */
bool bt_detail_prune(BtDetail *detail, const GPtrArray *rules, BtStore *store, int64_t until_ms,
                     GError **error);
