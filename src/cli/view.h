/* Every view is a subcommand. */
#pragma once

#include "cli/command.h"
#include "views/view.h"

BtSubcommand *bt_view_subcommand_new(const BtView *view);
BtViewOutput bt_view_standard_output(void);
/* That of the view `shard`, which has flags that name files too. */
BtSubcommand *bt_shard_subcommand_new(void);

#define BT_HISTORY_FLAG                                                                            \
    {                                                                                              \
        "history", "FILE", "Read this history and its detail file, in place of a store"            \
    }
/* Runs it on the store, server or history that the command line names. */
bool bt_cli_run_view(const BtInvocation *invocation, const BtView *view, const BtParams *params,
                     BtViewOutput *output, GError **error);
