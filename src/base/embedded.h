/* Files that cmake/Embed.cmake put into the binary. A NUL follows each, so text is a C string. */
#pragma once

#include <stddef.h>

#define BT_DECLARE_EMBEDDED(symbol) extern const char(symbol)[], symbol##_end[]
#define BT_EMBEDDED_SIZE(symbol) ((size_t)(symbol##_end - (symbol)))
