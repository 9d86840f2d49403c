/* The commit trailer that accepts a regression. */
#pragma once

#include "model/decision.h"

#define BT_ACCEPT_TRAILER "Buildtrend-Accept"

/* The acceptance that the message of `commit` holds by git's rules for trailers, for g_free; or
 * NULL. Its time is 0, so it is the same from every source, and any other decision overrules it. */
BtDecision *bt_trailer_acceptance(const char *commit, const char *message);
