/* What `check` prints and `comment` posts. */
#pragma once

#include "views/check/budget.h"

/* Of BtCheck and BtBudget. `format` is table, markdown or json; only the last lists every step. */
GString *bt_check_report(const GPtrArray *checks, const GArray *budgets, const char *format);
