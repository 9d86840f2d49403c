/* Where CMake's instrumentation writes, below the build folder. */
#pragma once

#define BT_INSTRUMENTATION_DATA "/.cmake/instrumentation/v1/data"
