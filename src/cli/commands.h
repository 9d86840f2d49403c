/* Every subcommand, the views included. */
#pragma once

#include "cli/command.h"

extern const BtSubcommand bt_cmd_webhook;
extern const BtSubcommand bt_cmd_serve, bt_cmd_token, bt_cmd_project, bt_cmd_init, bt_cmd_shell,
    bt_cmd_section, bt_cmd_import, bt_cmd_import_cdash, bt_cmd_pack, bt_cmd_collect, bt_cmd_pages,
    bt_cmd_detect, bt_cmd_check, bt_cmd_comment, bt_cmd_accept, bt_cmd_export, bt_cmd_prune,
    bt_cmd_backup, bt_cmd_copy, bt_cmd_prove, bt_cmd_job, bt_cmd_manual, bt_cmd_completion;

/* BtSubcommand, in the order of the help. Lives as long as the program. */
const GPtrArray *bt_subcommands(void);
const BtSubcommand *bt_subcommand_find(const char *name, GError **error);
/* No values yet, but every flag of the subcommand declared. */
BtParams *bt_subcommand_new_params(const BtSubcommand *subcommand);
/* The words of which its first operand must be one; none if it may be anything. */
char **bt_subcommand_first_words(const BtSubcommand *subcommand);
