/* Reports which findings `accept` has changed. */
#pragma once

#include "cli/commands.h"
#include "formats/json.h"
#include "model/decision.h"

/* The rows of `changes` in the decision's jobs. NULL if they are not available, as from a file that
 * has only decisions. */
json_t *bt_accept_findings(const BtInvocation *invocation, const BtDecision *decision);
/* Takes those from before and after the decision. */
void bt_accept_report(const BtDecision *decision, const json_t *before, const json_t *after);
