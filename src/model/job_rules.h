/* What a project's decisions say of its jobs. A build keeps the names that it came with, and its
 * job follows from those and the decisions alone, so the order of arrival does not matter. */
#pragma once

#include "model/decision.h"

/* In a pattern, NULL matches any. */
typedef struct {
    const char *site, *name;
} BtJobName;

bool bt_job_name_equal(BtJobName a, BtJobName b);
bool bt_job_name_matches(BtJobName pattern, BtJobName job);
/* With "default" for what is absent, as a store calls it. */
BtJobName bt_job_name(const char *site, const char *name);

/* The rules: copies of those of `decisions` (BtDecision, oldest first) that are about jobs and have
 * not been replaced or undone. */
GPtrArray *bt_job_rules_new(const GPtrArray *decisions);
/* The job of a build that came as `given`. Its texts are lent by the arguments. */
BtJobName bt_job_rules_resolve(const GPtrArray *rules, BtJobName given);
/* Whether the pattern matches the job, or names that lead to it. */
bool bt_job_rules_match(const GPtrArray *rules, BtJobName pattern, BtJobName job);
/* A job stays retired when it is renamed, but does not retire one that it is merged into. */
bool bt_job_rules_is_retired(const GPtrArray *rules, BtJobName job);

/* Whether the decision, or NULL, renames or merges. */
static inline bool bt_decision_moves(const BtDecision *it)
{
    return it && (it->kind == BT_DECISION_RENAME || it->kind == BT_DECISION_MERGE);
}

/* Where that one decision takes the job. */
BtJobName bt_decision_move(const BtDecision *it, BtJobName job);
/* Whether the later of the two replaces the other. */
bool bt_job_decisions_compete(const BtDecision *a, const BtDecision *b);
