#include "base/text.h"
#include "cli/commands.h"
#include "cli/decide.h"
#include "model/job_rules.h"

static bool check_usage(const BtInvocation *invocation, const BtDecision *it, GError **error)
{
    const char *action = invocation->operands[0];
    guint names = g_strv_length((char **)invocation->operands) - 1;
    bool needs_new = bt_decision_moves(it) && !it->undo;

    /* An unset variable in a script must not widen what is meant. */
    for (const char *const *flag = BT_CHOICES("site", "new-site", "project"); *flag; flag++) {
        if (bt_params_is_empty(invocation->params, *flag))
            return bt_fail(error, BT_ERROR_USAGE, "--%s is empty", *flag);
    }
    if (g_strv_contains(invocation->operands, ""))
        return bt_fail(error, BT_ERROR_USAGE, "a job's name is empty");
    if (names > (bt_decision_moves(it) ? 2 : 1) || (!it->name && !it->site))
        return bt_fail(error, BT_ERROR_USAGE, "'job %s' takes %s, or --site for a whole site",
                       action, needs_new ? "an old and a new name" : "one name");
    if (it->new_site && !bt_decision_moves(it))
        return bt_fail(error, BT_ERROR_USAGE, "'job %s' does not take --new-site", action);
    return !needs_new || it->new_name || it->new_site ||
           bt_fail(error, BT_ERROR_USAGE, "'job %s' needs a new name, or --new-site", action);
}

static bool run(BtInvocation *invocation, GError **error)
{
    const BtParams *params = invocation->params;
    const char *const *words = invocation->operands;
    BtDecision decision = {
        .kind = (BtDecisionKind)bt_word_index(bt_decision_kind_names, words[0]),
        .project = bt_params_get(params, "project"),
        .site = bt_params_get(params, "site"),
        .name = words[1],
        .new_site = bt_params_get(params, "new-site"),
        .new_name = words[1] ? words[2] : NULL,
        .undo = bt_params_is_set(params, "undo"),
    };

    return check_usage(invocation, &decision, error) && bt_cli_decide(invocation, &decision, error);
}

const BtSubcommand bt_cmd_job = {
    .name = "job",
    .summary = "Rename, merge or retire jobs, in a store or a history",
    .operands = "rename OLD NEW | merge OLD NEW | retire NAME",
    .description = "'rename' gives a job a name that is not in use, and 'merge' adds its builds to "
                   "another job. Builds that come under the old name later go there too.\n"
                   "'retire' keeps a job's builds, but lists it last, and its regressions are no "
                   "longer current.\n"
                   "With no --site, it applies to the job on every site. With no name, it applies "
                   "to every job of the site.",
    .examples = "buildtrend job merge gcc gcc-13 --history history.jsonl\n"
                "buildtrend job rename --site alder --new-site birch\n"
                "buildtrend job retire centos7 --project solver\n"
                "buildtrend job merge gcc --undo",
    .flags =
        (const BtParamSpec[]){
            BT_DB_OR_SERVER_FLAG,
            BT_DECIDE_HISTORY_FLAG,
            {"project", "NAME", "The job's project, if the store has several"},
            {"site", "NAME", "Only on this machine"},
            {"new-site", "NAME", "The site to move it to"},
            {"undo", NULL, "Undo it; give the old name and the same --site"},
            {NULL},
        },
    .run = run,
};
