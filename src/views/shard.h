/* The view `shard`, and what its subcommand needs to split tests that only the client knows. */
#pragma once

#include "analysis/schedule/shards.h"
#include "views/view.h"

extern const BtView bt_view_shard;

typedef struct {
    guint parts, jobs; /* as bt_shard takes them */
} BtShardOptions;

bool bt_shard_options_read(BtShardOptions *options, const BtParams *params, GError **error);
/* A row for each BtShardTest. */
void bt_shard_add_rows(BtTable *table, const GArray *tests);
