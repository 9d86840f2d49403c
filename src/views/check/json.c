#include "views/check/json.h"

#include "formats/json_read.h"
#include "formats/json_write.h"
#include "report/finding.h"
#include "report/include.h"
#include "views/changes/cells.h"

static json_t *number(double value)
{
    return isfinite(value) ? json_real(bt_round_for_display(value)) : json_null();
}

static json_t *finding_json(const BtCheck *check, const BtFinding *it)
{
    g_autofree char *explanation = bt_describe_finding(it, check->metric, (BtSince){NULL});
    g_autofree char *parts = bt_parts_json(it);

    return json_pack("{so so so ss? ss? ss ss ss so ss ss sb ss ss? so ss?}", "before",
                     number(it->before), "after", number(it->after), "ratio",
                     number(it->after / it->before), "file", it->file, "flags", it->flags, "step",
                     bt_step_kind_names[it->kind], "key", it->key, "metric", check->metric, "delta",
                     number(bt_delta(it->before, it->after)), "cause", bt_cause_names[it->cause],
                     "basis", bt_basis_name(it->measured), "summed", it->summed, "explanation",
                     explanation, "target", it->target, "parts", bt_json_parse_own(parts),
                     "accepted", bt_check_acceptance(check, it));
}

static json_t *findings_json(const BtCheck *check)
{
    const GArray *findings = check->findings->findings;
    json_t *all = json_array();

    for (guint i = 0; i < findings->len; i++)
        json_array_append_new(all, finding_json(check, &g_array_index(findings, BtFinding, i)));
    return all;
}

/* The build's own findings, then each step, for the causes that count as regressions. */
static json_t *regressions_json(const BtCheck *check)
{
    const GArray *findings = check->findings->findings, *steps = check->findings->steps;
    json_t *all = json_array();
    bool held[BT_CAUSES] = {false};

    for (guint i = 0; i < findings->len; i++) {
        const BtFinding *it = &g_array_index(findings, BtFinding, i);
        held[it->cause] = bt_finding_fails_check(check, it);
        if (held[it->cause] && it->kind == BT_STEP_BUILD)
            json_array_append_new(all, finding_json(check, it));
    }
    for (guint i = 0; i < steps->len; i++) {
        const BtFinding *it = &g_array_index(steps, BtFinding, i);
        if (held[it->cause] && bt_finding_fails_check(check, it))
            json_array_append_new(all, finding_json(check, it));
    }
    return all;
}

static json_t *overruns_json(const GArray *overruns)
{
    json_t *all = json_array();

    for (guint i = 0; i < overruns->len; i++) {
        const BtBudgetOverrun *it = &g_array_index(overruns, BtBudgetOverrun, i);
        json_array_append_new(all, json_pack("{ss so so ss ss ss}", "budget", it->budget, "limit",
                                             number(it->bound), "value", number(it->value), "step",
                                             bt_step_kind_names[it->kind], "key", it->key, "metric",
                                             it->metric));
    }
    return all;
}

static json_t *includes_json(const GArray *includes)
{
    json_t *all = json_array();

    for (guint i = 0; includes && i < includes->len; i++) {
        const BtAddedInclude *it = &g_array_index(includes, BtAddedInclude, i);
        g_autofree char *explanation = bt_describe_added_include(it);
        json_array_append_new(all, json_pack("{ss si ss si so ss}", "file", it->file, "line",
                                             (int)it->line, "name", it->name, "commands",
                                             (int)it->commands, "cpu_seconds",
                                             number(it->cpu_seconds), "explanation", explanation));
    }
    return all;
}

void bt_append_checks_json(GString *out, const GPtrArray *checks)
{
    g_autoptr(json_t) all = json_array();

    for (guint i = 0; i < checks->len; i++) {
        const BtCheck *it = checks->pdata[i];
        json_t *row = json_pack(
            "{sI ss ss ss? ss ss? sb si si so so so so so so so ss?}", "build",
            (json_int_t)it->build->id, "site", it->build->site, "name", it->build->name, "commit",
            it->build->commit, "verdict", bt_check_verdict(it), "base_commit", it->base_commit,
            "at_fork", it->at_fork, "base_builds", (int)it->builds, "series", (int)it->series,
            "before", number(it->level), "after", number(it->value), "runner", number(it->runner),
            "regressions", regressions_json(it), "budgets", overruns_json(it->overruns), "findings",
            findings_json(it), "includes", includes_json(it->includes), "accepted", it->accepted);
        json_array_append_new(all, row);
    }
    bt_json_append(out, all);
    bt_json_escape_controls(out);
    g_string_append_c(out, '\n');
}
