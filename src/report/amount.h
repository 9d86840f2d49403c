/* A metric's value in words. */
#pragma once

#include <glib.h>

/* "41 s", "1.5 MiB", "80 %" or a plain number, as suits the metric. */
void bt_append_amount(GString *out, const char *metric, double amount);
void bt_append_ratio(GString *out, double ratio);
