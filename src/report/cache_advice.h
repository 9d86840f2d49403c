/* The text of the advice of the kind `cache`. */
#pragma once

#include "analysis/cache_misses.h"

char *bt_describe_cache_advice(const BtCacheUse *use, const BtMisses *misses);
