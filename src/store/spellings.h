/* Supplies model/spellings.h with the keys that each build has. */
#pragma once

#include "model/job_history.h"
#include "store/db.h"
#include "store/store.h"

/* Adds a row to `history` for each step that has several keys in `sources` (BtColumnSource), under
 * its newest, and enters all of them in `rows`, which maps a key to its row. */
void bt_spellings_add_rows(const GArray *sources, BtStepKind kind, BtJobHistory *history,
                           GHashTable *rows);
/* Appends to `keys` a copy of each key that the step has had in the job, or else of `key`. */
void bt_spellings_find(BtDb *db, int64_t job_id, BtStepKind kind, const char *key, GPtrArray *keys);
/* The same for a step of any kind. */
bool bt_store_find_spellings(BtStore *store, int64_t job_id, const char *key, GPtrArray *keys,
                             GError **error);
