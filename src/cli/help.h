/* The text of --help, made from the tables that drive the parsing. */
#pragma once

#include "cli/command.h"

#define BT_PURPOSE "tells where a project's CI time goes, since which commit it is slower, and why"

void bt_help_overview(GString *out);
void bt_help_subcommand(GString *out, const BtSubcommand *subcommand);

/* What the manual shares with the help. */
char *bt_help_usage(const BtSubcommand *subcommand);
char *bt_help_flag(const BtParamSpec *flag);
