/* Gives each changed command its cause and its culprit, from what differs in its evidence. A
 * difference makes a suspect; it is cleared where it left the commands that had no other alone. */
#pragma once

#include "analysis/explain/context.h"

/* For the event's changes of commands that have no cause yet. One with two causes is split. Where
 * nothing is known to differ, the cause stays open. */
void bt_blame_commands(const BtExplaining *context);
