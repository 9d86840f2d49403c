/* The webhook of a pipeline with no server. A history remembers each message in one line, and each
 * attempt at it in another. No line is ever changed, so copies merge in any order. */
#pragma once

#include "history/history.h"
#include "store/store.h"

/* BtMessage, oldest first. */
GPtrArray *bt_history_messages(BtHistory *history);

/* If the environment has an address, and this is no pipeline of a merge request, a fork or another
 * branch: sends what is new in `store`, which holds `history`, and what is still pending. A failure
 * is only warned of. True if the history may have new lines, for the caller to save. */
bool bt_webhook_run_in_pipeline(BtHistory *history, BtStore *store, const char *project);
