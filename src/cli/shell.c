#include "cli/shell.h"

#include "cli/commands.h"
#include "cli/output.h"

static bool run(G_GNUC_UNUSED BtInvocation *invocation, GError **error)
{
    return bt_output_write(bt_embedded_shell, BT_EMBEDDED_SIZE(bt_embedded_shell), error);
}

const BtSubcommand bt_cmd_shell = {
    .name = "shell",
    .summary = "Print the shell functions that time a script's sections",
    .description = "Defines section_start, section_end and run_section for bash, dash and zsh. "
                   "They write $BUILDTREND_TIMINGS (default: timings.json) and do not need this "
                   "program, so a project can keep a copy of them.",
    .examples = "eval \"$(buildtrend shell)\"\n"
                "buildtrend shell > ci/buildtrend.sh",
    .run = run,
};
