/* Turns an event into findings. */
#pragma once

#include "analysis/explain/reverts.h"

typedef struct {
    BtFindings *findings;
    BtReverts *reverts;

    guint most_steps; /* of one event that get a finding of their own */
} BtExplanations;

/* The event's sides must be chosen, and its commands measured if it has evidence. */
void bt_explain(const BtExplaining *self, const BtExplanations *out);
