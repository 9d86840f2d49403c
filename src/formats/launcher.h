/* The records of buildtrend-launch, and the list of targets that cmake/BuildTrend.cmake writes.
 * One input may hold several of them, one after another. */
#pragma once

#include "formats/import.h"

extern const BtFormat bt_format_launcher;
