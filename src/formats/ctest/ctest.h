/* Reads the XML files that CTest submits to a dashboard. Each file is one part. */
#pragma once

#include "formats/import.h"

extern const BtFormat bt_format_ctest;
