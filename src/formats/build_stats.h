/* Trilinos's build_stats.csv, and the .timing files that it is gathered from. */
#pragma once

#include "formats/import.h"

extern const BtFormat bt_format_build_stats;
