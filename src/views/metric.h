/* What the views that take a metric share. */
#pragma once

#include "views/view.h"

/* "41 s", "1.5 MiB" or a plain number, as suits the metric. */
void bt_append_amount(GString *out, const char *metric, double amount);
