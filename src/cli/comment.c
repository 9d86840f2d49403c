#include "forge/comment.h"

#include "base/text.h"
#include "cli/checking.h"
#include "cli/commands.h"

static bool run(BtInvocation *invocation, GError **error)
{
    const BtParams *params = invocation->params;
    const char *forge = invocation->operands[0];
    g_autoptr(BtCheckAnswer) answer = bt_cli_check(invocation, invocation->operands + 1, error);

    if (!answer)
        return false;
    const char *jobs = bt_params_is_set(params, "all-jobs") ? "" : answer->jobs;
    const BtComment comment = {bt_or(bt_params_get(params, "id"), jobs), answer->markdown,
                               bt_params_get(params, "ca-file")};
    return (bt_equal(forge, "gitlab") ? bt_gitlab_comment : bt_github_comment)(&comment, error);
}

static const BtParamSpec flags[] = {
    {"id", "TEXT", "Which comment to update (default: one for the jobs that are checked)"},
    {"ca-file", "FILE", "An additional certificate authority to trust"},
    BT_CHECK_FLAGS,
    {NULL},
};

const BtSubcommand bt_cmd_comment = {
    .name = "comment",
    .summary = "Post the report of check on the merge or pull request",
    .operands = "gitlab|github [PATH...]",
    .description = "Later runs update the same comment. A regression does not change the exit "
                   "status. Outside a request, or with a read-only token, it only prints.\n"
                   "The token is $GITLAB_TOKEN, with the api scope, or $GITHUB_TOKEN.",
    .examples = "buildtrend comment gitlab --history history.jsonl timings.json\n"
                "buildtrend comment github --commit \"$GITHUB_SHA\" --all-jobs",
    .flags = flags,
    .run = run,
    .chooses_build = true,
};
