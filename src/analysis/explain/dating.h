/* A change that a cache served, as after a merge request has built it, shows in the times only when
 * its files are next compiled. The evidence of the builds between says when it really came. */
#pragma once

#include "analysis/explain/context.h"

/* Moves each such finding to the column in which its culprit first appears. */
void bt_date_findings(const BtExplaining *self, BtFindings *findings);

/* Where the event skips builds with no commands, marks as uncertain each of its findings
 * (BtFinding) that may have come with one of those. */
void bt_mark_uncertain_after_gap(const BtExplaining *self, GArray *findings);
