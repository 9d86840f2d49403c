/* A metric's value in words. */
#pragma once

#include "model/step.h"

/* "41 s", "1.5 MiB", "80 %" or a plain number, as suits the metric. */
void bt_append_amount(GString *out, const char *metric, double amount);
/* For a `metric` that may be a measurement of such a step. */
void bt_append_amount_of(GString *out, BtStepKind kind, const char *metric, double amount);
void bt_append_ratio(GString *out, double ratio);
