/* The shell functions of shell/buildtrend.sh, as one C string. */
#pragma once

#include "base/embedded.h"

BT_DECLARE_EMBEDDED(bt_embedded_shell);
