#include "model/job_rules.h"

#include "base/each.h"
#include "base/text.h"

enum { MAX_ROUNDS = 32 };

bool bt_job_name_equal(BtJobName a, BtJobName b)
{
    return bt_equal(a.site, b.site) && bt_equal(a.name, b.name);
}

bool bt_job_name_matches(BtJobName pattern, BtJobName job)
{
    return (!pattern.site || bt_equal(pattern.site, job.site)) &&
           (!pattern.name || bt_equal(pattern.name, job.name));
}

BtJobName bt_job_name(const char *site, const char *name)
{
    return (BtJobName){bt_or(site, "default"), bt_or(name, "default")};
}

static BtJobName subject_of(const BtDecision *it)
{
    return (BtJobName){it->site, it->name};
}

BtJobName bt_decision_move(const BtDecision *it, BtJobName job)
{
    if (!bt_decision_moves(it) || !bt_job_name_matches(subject_of(it), job))
        return job;
    return (BtJobName){bt_or(it->new_site, job.site), bt_or(it->new_name, job.name)};
}

bool bt_job_decisions_compete(const BtDecision *a, const BtDecision *b)
{
    return bt_decision_moves(a) == bt_decision_moves(b) &&
           bt_job_name_equal(subject_of(a), subject_of(b));
}

GPtrArray *bt_job_rules_new(const GPtrArray *decisions)
{
    GPtrArray *rules = g_ptr_array_new_with_free_func(g_free);

    BT_EACH_POINTER (const BtDecision, it, decisions) {
        if (it->kind == BT_DECISION_ACCEPT)
            continue;
        for (guint i = rules->len; i-- > 0;) {
            if (bt_job_decisions_compete(it, rules->pdata[i]))
                g_ptr_array_remove_index(rules, i);
        }
        /* One job may be taken back out of a whole site that was retired. */
        if (!it->undo || it->kind == BT_DECISION_RETIRE)
            g_ptr_array_add(rules, bt_decision_copy(it));
    }
    return rules;
}

static bool is_before(BtJobName a, BtJobName b)
{
    return bt_equal(a.site, b.site) ? g_strcmp0(a.name, b.name) < 0 : g_strcmp0(a.site, b.site) < 0;
}

/* The moves are made in their order, so a job can be renamed back. Copies that were decided on
 * apart may hold a chain out of order, which takes more rounds, or a cycle, which ends at its first
 * name. */
BtJobName bt_job_rules_resolve(const GPtrArray *rules, BtJobName given)
{
    BtJobName job = given, least = given;

    for (int round = 0; round < MAX_ROUNDS; round++) {
        BtJobName before = job;

        BT_EACH_POINTER (const BtDecision, it, rules)
            job = bt_decision_move(it, job);
        if (bt_job_name_equal(job, before))
            return job;
        if (round <= MAX_ROUNDS / 2 || is_before(job, least))
            least = job;
    }
    return least;
}

/* A pattern that lacks a site or a name is completed from each rule. */
bool bt_job_rules_match(const GPtrArray *rules, BtJobName pattern, BtJobName job)
{
    if (bt_job_name_matches(bt_job_rules_resolve(rules, pattern), job))
        return true;
    for (guint i = 0; !(pattern.site && pattern.name) && i < rules->len; i++) {
        const BtDecision *it = rules->pdata[i];
        BtJobName whole = {bt_or(pattern.site, it->site), bt_or(pattern.name, it->name)};

        if (bt_job_name_matches(bt_job_rules_resolve(rules, whole), job))
            return true;
    }
    return bt_job_name_matches(pattern, job);
}

static bool matches_any(BtJobName pattern, const GArray *names)
{
    BT_EACH (const BtJobName, it, names) {
        if (bt_job_name_matches(pattern, *it))
            return true;
    }
    return false;
}

bool bt_job_rules_is_retired(const GPtrArray *rules, BtJobName job)
{
    g_autoptr(GArray) names = g_array_new(false, false, sizeof job); /* that it has had */

    g_array_append_val(names, job);
    for (guint i = rules->len; i-- > 0;) {
        const BtDecision *it = rules->pdata[i];

        if (it->kind == BT_DECISION_RETIRE && matches_any(subject_of(it), names))
            return !it->undo;
        for (guint k = it->kind == BT_DECISION_RENAME ? names->len : 0; k-- > 0;) {
            BtJobName later = g_array_index(names, BtJobName, k);
            BtJobName earlier = {bt_or(it->site, later.site), bt_or(it->name, later.name)};

            if (bt_job_name_equal(bt_decision_move(it, earlier), later) &&
                !matches_any(earlier, names))
                g_array_append_val(names, earlier);
        }
    }
    return false;
}
