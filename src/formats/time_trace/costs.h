/* What the spans of one sort cost in one compile, by name. Spans nest by their times. */
#pragma once

#include "model/sink.h"

typedef struct BtCosts BtCosts;

BtCosts *bt_costs_new(void);
void bt_costs_free(BtCosts *costs);

/* The span counts for `name`, and for `family` too unless that is NULL. */
void bt_costs_add(BtCosts *costs, const char *name, const char *family, int64_t start_us,
                  int64_t end_us);
/* Call it once, after the last span. One inside another of its name adds to the count and the self
 * time, but not to the total, which has it already. */
void bt_costs_finish(BtCosts *costs);

/* NAN if no span has that name. */
double bt_costs_seconds(const BtCosts *costs, const char *name);
void bt_costs_give(const BtCosts *costs, BtStepKind kind, BtSink *sink);
