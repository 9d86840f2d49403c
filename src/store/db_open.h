/* Picks the driver for a location. */
#pragma once

#include "store/db.h"

/* `request_since_us` is as in store/store.h, or 0 for a command. */
BtDb *bt_db_open(const char *location, bool create, gint64 request_since_us, GError **error);
