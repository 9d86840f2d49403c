/* The HTML table of a job's latest values, nested sections included, and their change. */
#pragma once

#include "pages/site_job.h"

/* The rows of `compare` for the build and the sections of the two newest points that count. */
json_t *bt_compare_latest(BtStore *store, const BtStack *stack, GError **error);

void bt_append_latest_table(GString *out, const BtSiteJob *job);

/* The cells of the build's latest time, its change and the cause, for a table of jobs. The change
 * of a job that has regressed is its largest regression. */
void bt_append_latest_cells(GString *out, const BtSiteJob *job);
