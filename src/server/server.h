/* The server: finds each request's route, checks that it may use it, and reports what fails. */
#pragma once

#include "server/listener.h"

typedef struct BtServer BtServer;

/* Serves the store at `location` from threads of its own. `listener` must outlive the result. */
BtServer *bt_server_start(const BtListener *listener, const char *location, GError **error);
/* Finishes what is under way, and frees `server`. */
void bt_server_stop(BtServer *server);
