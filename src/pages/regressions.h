/* What the site shows of the changes that were found: the list on its page. */
#pragma once

#include "pages/site_job.h"
#include "views/changes/findings.h"

/* An HTML section, newest first, or what it means that there are none. */
void bt_append_regressions(GString *out, const BtSiteJob *jobs, guint count);
/* NULL if the job has none. Adds their number to `count`, unless that is NULL. */
const BtFindingRow *bt_largest_regression(const BtSiteJob *job, guint *count);
/* The explanation with its names as <code>, its cause, the commit's subject, and a link. */
void bt_append_finding_details(GString *out, const BtFindingRow *finding);
