/* A new #include line in words. */
#pragma once

#include "analysis/includes/added.h"

/* One sentence, with its names in backticks. */
char *bt_describe_added_include(const BtAddedInclude *added);
