/* Compares each command of a build with its last real run. Commands whose evidence is the same, or
 * whose page faults are, are controls: they give the machine's factor, and what is left is work.
 *
 * Page faults within 2 % count as the same. Any other command has changed if its page faults did
 * (without those, the size of its inputs), or if its time moved 1.5 times as much as the machine's.
 * The amount comes from its CPU time. */
#pragma once

#include "analysis/explain/context.h"

/* Whether the build has inputs or page faults. */
bool bt_can_measure(const BtJobHistory *history, guint column);

/* Sets the event's `move`, and adds a change for each command whose work changed, and for each that
 * missed the cache for no reason. The causes of the first are left unset. */
void bt_measure_commands(const BtExplaining *self);

/* Whether evidence shows that the command did the same work on both sides of the event. */
bool bt_did_same_work(const BtExplaining *self, guint row);
