/* Searches a history's series for changes, which views/changes/explain.h then puts into words. */
#pragma once

#include "views/changes/shift.h"

/* BtShift, largest effect first. */
GArray *bt_search_history(const BtJobHistory *history, BtFlags *flags);
