/* What `check` and `comment` share: reading their PATHs, asking the store, and printing the report.
 */
#pragma once

#include "cli/command.h"
#include "views/check/request.h"

/* The rows for a table of flags. */
/* clang-format off */
#define BT_CHECK_FLAGS                                                                             \
    {"history", "FILE", "The history to compare with, in place of a store"},                       \
    BT_DB_OR_SERVER_FLAG,                                                                          \
    {"repo", "FOLDER", "With a PATH: a git checkout in which to find the fork point"},             \
    BT_CHECK_PARAMS
/* clang-format on */

BtCheckAnswer *bt_cli_check(const BtInvocation *invocation, const char *const *paths,
                            GError **error);
