/* The table of views. */
#pragma once

#include "views/view.h"

extern const BtView *const bt_views[]; /* NULL-terminated */
const BtView *bt_view_find(const char *name);
