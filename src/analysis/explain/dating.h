/* A change that a cache served, as after a merge request has built it, shows in the times only when
 * its files are next compiled. The evidence of the builds between says when it really came. */
#pragma once

#include "analysis/explain/context.h"

/* Moves each such finding to the column in which its culprit first appears. */
void bt_date_findings(const BtExplaining *self, BtFindings *findings);
