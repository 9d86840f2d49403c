/* The PostgreSQL driver. */
#pragma once

#include "store/db.h"

BtDb *bt_postgres_open(const char *url, gint64 request_since_us, GError **error);

#define BT_MALFORMED_URL                                                                           \
    "the store's URL is malformed; write it as postgresql://USER@HOST:PORT/DATABASE, and "         \
    "percent-encode any password"
