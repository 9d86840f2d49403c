/* Reaching PostgreSQL by a URL. */
#pragma once

#include <libpq-fe.h>
#include <stdbool.h>

bool bt_postgres_url_is_well_formed(const char *url);
/* Of several hosts it takes the one that can be written to, as does PQreset later. */
PGconn *bt_postgres_connect(const char *url);
/* Whether the statement under way waits for a lock. It asks over a connection of its own. */
bool bt_postgres_is_blocked(const char *url, const PGconn *connection);
