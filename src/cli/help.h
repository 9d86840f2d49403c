/* The text of --help, made from the tables that drive the parsing. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void bt_help_overview(FILE *out);
void bt_help_subcommand(FILE *out, const BtSubcommand *subcommand);
