/* What `check --format json` prints. */
#pragma once

#include "views/check/check.h"

/* Of BtCheck. */
void bt_append_checks_json(GString *out, const GPtrArray *checks);
