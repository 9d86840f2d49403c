/* One connection of the PostgreSQL driver: its settings, its waits, and reconnecting. */
#pragma once

#include "store/db.h"
#include "store/driver.h"

#include <libpq-fe.h>

typedef struct {
    PGresult *row;
    GQueue ahead; /* rows that were taken off the connection to free it for another statement */
} BtPostgresCursor;

typedef struct {
    BtDb base;
    char *url;
    PGconn *connection;
    bool began_read_only;
    int lock_timeout_ms;       /* as the session has it, or 0 if that is not known */
    GHashTable *prepared;      /* SQL and its values' types, to the statement's name */
    BtPostgresCursor *reading; /* whose rows are still on the connection */
    gint64 cancelled_us;
} BtPostgres;

void bt_postgres_note_failure(BtPostgres *self, const PGresult *result);
/* Waits for the end of what was `sent`, or for the start of its COPY. */
bool bt_postgres_await(BtPostgres *self, bool sent, ExecStatusType wanted);
/* The next row of the statement under way; NULL frees the connection. */
PGresult *bt_postgres_receive_row(BtPostgres *self);
void bt_postgres_start_session(BtPostgres *self);
void bt_postgres_reconnect(BtPostgres *self);
/* Frees the connection. Between transactions, reconnects if the server has gone away or has turned
 * read-only. */
bool bt_postgres_get_ready(BtPostgres *self);
