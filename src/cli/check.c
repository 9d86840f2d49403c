#include "cli/checking.h"
#include "cli/commands.h"

static bool run(BtInvocation *invocation, GError **error)
{
    g_autoptr(BtCheckAnswer) answer = bt_cli_check(invocation, invocation->operands, error);

    if (answer && answer->fails)
        invocation->exit_status = BT_EXIT_REGRESSION;
    return answer != NULL;
}

static const BtParamSpec flags[] = {BT_CHECK_FLAGS, {NULL}};

const BtSubcommand bt_cmd_check = {
    .name = "check",
    .summary = "Compare a build with the default branch and check its budgets",
    .operands = "[PATH...]",
    .description =
        "It exits with 3 if a step is slower than at the fork point by more than its noise, or is "
        "over a budget. A slower runner, a failed build and too little history are only reported.\n"
        "Each PATH is read as by import, but only into memory, and each job in them is checked. "
        "With a PATH, flags such as --name describe the build instead of selecting one. The "
        "build is compared with --history, or with the store or server that --db or $BUILDTREND_DB "
        "names.",
    .examples = "buildtrend check --history history.jsonl timings.json\n"
                "buildtrend check --db buildtrend.db --name gcc --repo . build/\n"
                "buildtrend check --commit 3f9a2c1 --all-jobs --format markdown\n"
                "buildtrend check --budget section:Build=600s --budget 'command:*:peak_rss=4GiB'",
    .flags = flags,
    .run = run,
    .chooses_build = true,
};
