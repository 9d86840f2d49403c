#include "model/job_decision.h"

#include "base/each.h"
#include "base/text.h"

static char *describe(BtJobName job)
{
    if (!job.site)
        return g_strdup_printf("job '%s'", job.name);
    return job.name ? g_strdup_printf("job '%s' on '%s'", job.name, job.site)
                    : g_strdup_printf("site '%s'", job.site);
}

static bool has_job(const GArray *jobs, BtJobName pattern)
{
    BT_EACH (const BtJobName, it, jobs) {
        if (bt_job_name_matches(pattern, *it))
            return true;
    }
    return false;
}

static bool fail_missing(BtJobName wanted, const GPtrArray *rules, const GArray *jobs,
                         const char *remedy, GError **error)
{
    g_autofree char *shown = describe(wanted);
    BtJobName now = bt_job_rules_resolve(rules, wanted);
    g_autofree char *shown_now = describe(now);

    if (!bt_job_name_equal(now, wanted))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "the %s is now the %s", shown, shown_now);

    bool by_site = !has_job(jobs, (BtJobName){.site = wanted.site}) && wanted.site;
    g_autofree const char **names = g_new0(const char *, jobs->len + 1);
    for (guint i = 0; i < jobs->len; i++) {
        BtJobName job = g_array_index(jobs, BtJobName, i);
        names[i] = by_site ? job.site : job.name;
    }
    const char *missing = by_site ? wanted.site : wanted.name;
    const char *closest = g_strv_contains(names, missing) ? NULL : bt_text_closest(missing, names);
    if (closest)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no %s (did you mean '%s'?)%s", shown,
                       closest, remedy);
    return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no %s%s", shown, remedy);
}

/* Builds that come under the new name must not go on to another job. */
static bool check_name_is_free(const BtDecision *decision, const GPtrArray *rules, BtJobName target,
                               GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    BT_EACH_POINTER (BtDecision, it, rules)
        g_ptr_array_add(all, it);
    g_ptr_array_add(all, (void *)decision);
    g_autoptr(GPtrArray) after = bt_job_rules_new(all);
    BtJobName end = bt_job_rules_resolve(after, target);
    g_autofree char *shown = describe(target), *shown_end = describe(end);

    return bt_job_name_equal(end, target) ||
           bt_fail(error, BT_ERROR_INPUT,
                   "the %s is now the %s; give that name, or undo that first", shown, shown_end);
}

static bool check_move(const BtDecision *it, const GPtrArray *rules, const GArray *jobs,
                       GError **error)
{
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(BtJobName));
    bool joins = false;

    BT_EACH (const BtJobName, job, jobs) {
        BtJobName target = bt_decision_move(it, *job);
        g_autofree char *shown = describe(target);

        if (bt_job_name_equal(target, *job))
            continue;
        if (!check_name_is_free(it, rules, target, error))
            return false;
        joins |= has_job(jobs, target) || has_job(targets, target);
        if (joins && it->kind == BT_DECISION_RENAME)
            return bt_fail(error, BT_ERROR_INPUT,
                           "there is already a %s; 'buildtrend job merge' makes one job of both",
                           shown);
        g_array_append_val(targets, target);
    }
    if (targets->len == 0)
        return bt_fail(error, BT_ERROR_INPUT, "the new name is the same as the old");
    return joins || it->kind == BT_DECISION_RENAME ||
           fail_missing(g_array_index(targets, BtJobName, 0), rules, jobs,
                        "; 'buildtrend job rename' gives a job a new name", error);
}

static bool check_undo(const BtDecision *decision, const GPtrArray *rules, GError **error)
{
    BtJobName subject = {decision->site, decision->name};
    g_autofree char *shown = describe(subject);
    g_autofree char *other = NULL;

    BT_EACH_POINTER (const BtDecision, it, rules) {
        BtJobName old = {it->site, it->name};

        if (bt_job_decisions_compete(it, decision))
            return true;
        if (!other && bt_decision_moves(it) &&
            (bt_job_name_matches(subject, old) || bt_job_name_matches(old, subject) ||
             bt_job_name_matches(subject, bt_decision_move(it, old))))
            other = describe(old);
    }
    return bt_fail(error, BT_ERROR_NOT_FOUND, "the %s was not renamed or merged%s%s%s", shown,
                   other ? "; the " : "", bt_or(other, ""), other ? " was" : "");
}

static bool is_repeated(const BtDecision *decision, const GPtrArray *rules)
{
    BT_EACH_POINTER (const BtDecision, it, rules) {
        if (bt_decision_moves(it) && bt_job_decisions_compete(it, decision) &&
            bt_equal(it->new_site, decision->new_site) &&
            bt_equal(it->new_name, decision->new_name))
            return true;
    }
    return false;
}

bool bt_job_decision_check(const BtDecision *it, const GPtrArray *rules, const GArray *jobs,
                           bool *is_new, GError **error)
{
    BtJobName subject = {it->site, it->name};

    *is_new = true;
    if (it->commit || it->descendant)
        return bt_fail(error, BT_ERROR_INPUT, "a decision about a job takes no commit");
    if (bt_decision_moves(it) && it->undo)
        return check_undo(it, rules, error);
    if (!has_job(jobs, subject)) {
        *is_new = !is_repeated(it, rules);
        return !*is_new || fail_missing(subject, rules, jobs, "", error);
    }
    if (bt_decision_moves(it))
        return check_move(it, rules, jobs, error);
    *is_new = false;
    BT_EACH (const BtJobName, job, jobs) {
        *is_new |=
            bt_job_name_matches(subject, *job) && bt_job_rules_is_retired(rules, *job) == it->undo;
    }
    g_autofree char *shown = describe(subject);
    return *is_new || !it->undo || bt_fail(error, BT_ERROR_INPUT, "the %s is not retired", shown);
}
