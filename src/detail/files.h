/* The detail file on disk. One that is damaged or newer is refused with a warning, since the
 * history is worth publishing without it, and is never overwritten. */
#pragma once

#include "detail/detail.h"

/* That beside the history's file; empty if there is none. */
BtDetail *bt_detail_load(BtHistory *history);
/* Merges the copy at `path`, if there is one. Tells whether to write the detail there, which is not
 * so if that copy is newer or is the history's own file. */
bool bt_detail_merge_copy(BtDetail *detail, BtHistory *history, const char *path);

/* Saves both under the history's lock, with what others have saved meanwhile. */
bool bt_detail_save(BtDetail *detail, BtHistory *history, GError **error);
/* Atomically and durably, under a lock that the caller holds. Writes nothing if the detail is
 * empty. */
bool bt_detail_save_copy(const BtDetail *detail, const BtHistory *history, const char *path,
                         GError **error);
