/* Findings that outlive the detail that they were found in. */
#pragma once

#include "formats/json.h"
#include "views/branch_history.h"
#include "views/changes/finding_row.h"

/* What is kept of a finding that is not gradual. */
json_t *bt_finding_to_json(const BtFindingRow *row);

/* Puts the job's kept findings into `rows`, in place of what little the search could still find
 * at their commits. */
bool bt_add_kept_findings(BtStore *store, const BtJob *job, const BtBranchHistory *branch_history,
                          GPtrArray *rows, GError **error);
