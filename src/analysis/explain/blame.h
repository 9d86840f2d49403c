/* Gives each changed command its cause and its culprit, from what differs in its evidence. A
 * difference is ruled out as the cause if the commands that have only that difference did not
 * change. */
#pragma once

#include "analysis/explain/context.h"

/* For the event's changes of commands that have no cause yet. One with two causes is split. Where
 * nothing is known to differ, the cause stays unset. */
void bt_blame_commands(const BtExplaining *context);
