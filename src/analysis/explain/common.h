/* Explains many steps moving together, where no controls measured the machine. A slower machine and
 * a heavy header both look so; it takes a reason to tell them apart, and without one the cause is
 * `unknown`. */
#pragma once

#include "analysis/explain/context.h"

/* Sets the event's `move` if it is the machine, or unknown; the changes of single steps are then
 * only what goes beyond it. Otherwise each step that moved gets a change of its own. */
void bt_explain_common_move(const BtExplaining *self);
