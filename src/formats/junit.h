/* JUnit XML, as test frameworks write it and as CDash takes it inside <Site>. */
#pragma once

#include "formats/import.h"

extern const BtFormat bt_format_junit;
