/* Writes a person's decision to the store, server or history that the command line names. */
#pragma once

#include "cli/command.h"
#include "model/decision.h"

/* A subcommand that decides has this, BT_DB_OR_SERVER_FLAG and "project". */
#define BT_DECIDE_HISTORY_FLAG                                                                     \
    {                                                                                              \
        "history", "FILE", "Add it to this history, in place of a store"                           \
    }

/* Its time is set here, so that it is the latest. */
bool bt_cli_decide(const BtInvocation *invocation, const BtDecision *decision, GError **error);
