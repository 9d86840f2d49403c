/* The errors in the log of a failed configure, which CTest does not report as diagnostics. */
#pragma once

#include "model/step.h"

/* Lends each of CMake's errors, or the log's last lines as one if it has none. Returning false
 * stops it, and is passed on. */
bool bt_each_configure_error(const char *log, bool (*visit)(void *, const BtDiagnostic *),
                             void *context);
