/* Every view is a subcommand. */
#pragma once

#include "cli/command.h"
#include "views/view.h"

BtSubcommand *bt_view_subcommand_new(const BtView *view);
BtViewOutput bt_view_standard_output(void);
/* That of the view `shard`, which has flags that name files too. */
BtSubcommand *bt_shard_subcommand_new(void);
