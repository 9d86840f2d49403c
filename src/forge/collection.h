/* The side of a collection that forge/collect.c works with. */
#pragma once

#include "forge/forge.h"
#include "history/history.h"

/* Borrows `history`, which counts as a copy that was read if it has any record. */
BtCollection *bt_collection_new(BtHistory *history, BtDetail *detail);
void bt_collection_free(BtCollection *collection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCollection, bt_collection_free)

/* Ends the reading of copies. Fails if none was read while one may exist, unless `start_empty`. */
bool bt_collection_end_copies(BtCollection *collection, bool start_empty, GError **error);

/* Whether a pass like this one has already taken all of the pipeline. */
bool bt_collection_has_pipeline(BtCollection *collection, const char *id, BtPass pass);
/* Merges the records that were added since the last call, and returns how many. If the pipeline is
 * `complete` they say so, which is how later runs know what to skip. */
guint bt_collection_end_pipeline(BtCollection *collection, const char *id, BtPass pass,
                                 bool complete);
