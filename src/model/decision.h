/* What a person has decided about a project's findings or jobs. Of those with one kind, site, name
 * and commits the latest counts, whatever the order in which they arrive. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Sent as numbers: add at the end. */
typedef enum {
    BT_DECISION_ACCEPT,
    BT_DECISION_RENAME,
    BT_DECISION_MERGE,
    BT_DECISION_RETIRE,
} BtDecisionKind;

/* NULL ends it. */
extern const char *const bt_decision_kind_names[];

enum { BT_MAX_NOTE_BYTES = 2000 };

/* Absent text is NULL, never empty. */
typedef struct {
    BtDecisionKind kind;
    const char *project;     /* absent: "default" */
    const char *site, *name; /* absent: any */
    const char *commit;
    const char *descendant; /* a later commit that has it, for where parents are not known */
    const char *new_site, *new_name;
    const char *note;
    bool undo;
    int64_t time_ms;
} BtDecision;

/* One block with its texts, for g_free. */
BtDecision *bt_decision_copy(const BtDecision *decision);
/* Whether it has what its kind needs, within the limits. */
bool bt_decision_check(const BtDecision *decision, GError **error);
/* Above 0 if `a` counts rather than `b`. It is 0 only if they say the same. */
int bt_decision_compare(const BtDecision *a, const BtDecision *b);
/* The same, for g_ptr_array_sort. */
int bt_decisions_oldest_first(const void *a, const void *b);
/* The time for a new decision: now, but after all of `earlier` (BtDecision), whose makers' clocks
 * may have been ahead. */
int64_t bt_decision_next_ms(const GPtrArray *earlier);
