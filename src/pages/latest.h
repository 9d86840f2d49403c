/* The HTML table of a job's latest values, nested sections included, and their change. */
#pragma once

#include "pages/layers.h"

/* `previous` may be NULL. */
void bt_append_latest_table(GString *out, const BtLayers *layers, const BtStackPoint *previous,
                            const BtStackPoint *latest);

/* One <td> each. NAN is a value that is absent. */
void bt_append_seconds_cell(GString *out, double seconds);
void bt_append_change_cell(GString *out, double before, double after);
