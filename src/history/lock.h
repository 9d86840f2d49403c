/* One writer at a time for a history, and for the files beside it whose names begin with its own.
 * Readers need no lock, since each file is replaced atomically. */
#pragma once

#include "history/history.h"

typedef struct BtHistoryLock BtHistoryLock;

/* Waits for any other holder, and says so. Then removes the temporary files that a killed writer
 * left. The lock ends with its process. Hold only one at a time. */
BtHistoryLock *bt_history_lock(const char *path, GError **error);
void bt_history_unlock(BtHistoryLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtHistoryLock, bt_history_unlock)

/* bt_history_save under the lock. With nothing to save, the folder need not be writable. */
bool bt_history_lock_and_save(BtHistory *history, GError **error);
