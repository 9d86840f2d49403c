/* A decision as JSON: a line of a history, which has no project. */
#pragma once

#include "formats/json.h"
#include "model/decision.h"

/* A buildtrend that knows no decisions keeps a line of this schema, unread. */
#define BT_DECISION_SCHEMA 2

/* Whether the record is a decision of a kind that is known. */
bool bt_is_decision(const json_t *record);
/* For g_free. `time_ms`, if known, takes the place of the record's. */
BtDecision *bt_decision_from_json(const json_t *record, int64_t time_ms, GError **error);
json_t *bt_decision_to_json(const BtDecision *it);
