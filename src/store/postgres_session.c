#include "store/postgres_session.h"

#include "base/deadline.h"
#include "base/text.h"
#include "store/lock_wait.h"
#include "store/postgres_connect.h"

#include <stdlib.h>

enum { LOCK_TIMEOUT_SLACK_MS = 500, LONGEST_POLL_MS = 60 * 1000 };

#define LOCK_NOT_AVAILABLE "55P03"

void bt_postgres_note_failure(BtPostgres *self, const PGresult *result)
{
    const char *primary = result ? PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) : NULL;
    g_autofree char *cause = g_strdup(bt_or(primary, PQerrorMessage(self->connection)));

    if (bt_equal(PQresultErrorField(result, PG_DIAG_SQLSTATE), LOCK_NOT_AVAILABLE))
        bt_db_fail_locked(&self->base);
    else
        bt_db_fail(&self->base, BT_ERROR_UNAVAILABLE, "%s: %s", self->base.name, g_strstrip(cause));
}

/* Takes `result`. */
static bool expect(BtPostgres *self, PGresult *result, ExecStatusType wanted)
{
    ExecStatusType status = PQresultStatus(result);
    bool ok = status == wanted || (wanted == PGRES_COMMAND_OK && status == PGRES_TUPLES_OK);

    if (!ok)
        bt_postgres_note_failure(self, result);
    PQclear(result);
    return ok;
}

/* Repeated now and then, since a statement that has not yet begun ignores it. */
static void cancel(BtPostgres *self)
{
    char cause[256];

    if (g_get_monotonic_time() < self->cancelled_us + 100 * G_TIME_SPAN_MILLISECOND)
        return;
    PGcancel *request = PQgetCancel(self->connection);
    PQcancel(request, cause, sizeof cause);
    PQfreeCancel(request);
    self->cancelled_us = g_get_monotonic_time();
}

/* PQgetResult, but a command says so if it is a lock that keeps the result away. Cancels the
 * statement once the thread's deadline has passed. */
static PGresult *next_result(BtPostgres *self)
{
    GPollFD socket = {.fd = PQsocket(self->connection), .events = G_IO_IN};
    int patience_ms = BT_QUIET_WAIT_MS;

    while (bt_db_would_report_waiting(&self->base) && PQisBusy(self->connection)) {
        if (g_poll(&socket, 1, patience_ms) == 0) {
            if (bt_postgres_is_blocked(self->url, self->connection))
                bt_db_report_waiting(&self->base);
            patience_ms = MIN(2 * patience_ms, LONGEST_POLL_MS);
        }
        if (!PQconsumeInput(self->connection))
            break;
    }
    while (PQisBusy(self->connection) && bt_deadline_wait(PQsocket(self->connection)) &&
           PQconsumeInput(self->connection)) {
        if (bt_db_is_overdue(&self->base))
            cancel(self);
    }
    return PQgetResult(self->connection);
}

bool bt_postgres_await(BtPostgres *self, bool sent, ExecStatusType wanted)
{
    bool ok = sent;

    if (!sent)
        bt_postgres_note_failure(self, NULL);
    for (PGresult *result; sent && (result = next_result(self));) {
        ok = expect(self, result, wanted) && ok;
        if (ok && wanted == PGRES_COPY_IN)
            break;
    }
    return ok;
}

PGresult *bt_postgres_receive_row(BtPostgres *self)
{
    for (PGresult *result; (result = next_result(self));) {
        if (PQresultStatus(result) == PGRES_SINGLE_TUPLE)
            return result;
        expect(self, result, PGRES_COMMAND_OK);
    }
    self->reading = NULL;
    return NULL;
}

static void ignore_notice(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *message)
{
}

/* As of the server's last reply. */
static bool is_read_only(const BtPostgres *self)
{
    return bt_equal(PQparameterStatus(self->connection, "default_transaction_read_only"), "on");
}

/* Every statement here has an index made for it, while the statistics know nothing of the newest
 * build; so the planner is kept from guessing. An acknowledged part must be on disk. */
void bt_postgres_start_session(BtPostgres *self)
{
    g_hash_table_remove_all(self->prepared);
    self->lock_timeout_ms = 0;
    self->began_read_only = is_read_only(self);
    if (PQstatus(self->connection) != CONNECTION_OK) {
        bt_postgres_note_failure(self, NULL);
        return;
    }
    PQsetNoticeProcessor(self->connection, ignore_notice, NULL);
    expect(
        self,
        PQexec(self->connection,
               "SET client_encoding = 'UTF8'; SET jit = off; SET enable_seqscan = off;"
               "SET enable_bitmapscan = off; SET work_mem = '32MB';"
               "SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_custom_plan;"
               "SELECT set_config('synchronous_commit', 'on', false)"
               " WHERE current_setting('synchronous_commit') = 'off'"),
        PGRES_COMMAND_OK);
}

void bt_postgres_reconnect(BtPostgres *self)
{
    PQreset(self->connection);
    bt_postgres_start_session(self);
}

/* The setting bounds each wait separately, so it shrinks as a request's time runs out. */
static void limit_lock_wait(BtPostgres *self)
{
    int wanted_ms = bt_db_lock_wait_ms(&self->base);

    if (bt_db_failed(&self->base) || abs(wanted_ms - self->lock_timeout_ms) < LOCK_TIMEOUT_SLACK_MS)
        return;

    g_autofree char *sql = g_strdup_printf("SET lock_timeout = %d", wanted_ms);
    if (expect(self, PQexec(self->connection, sql), PGRES_COMMAND_OK))
        self->lock_timeout_ms = wanted_ms;
}

bool bt_postgres_get_ready(BtPostgres *self)
{
    for (BtPostgresCursor *cursor = self->reading; self->reading;) {
        PGresult *row = bt_postgres_receive_row(self);
        if (row)
            g_queue_push_tail(&cursor->ahead, row);
    }
    if (self->base.depth == 0) {
        /* Twice: a server that stops sends a notice, and only then closes. */
        for (int i = 0; i < 2 && PQconsumeInput(self->connection);)
            i++;
        if (PQstatus(self->connection) != CONNECTION_OK ||
            (is_read_only(self) && !self->began_read_only))
            bt_postgres_reconnect(self);
    }
    limit_lock_wait(self);
    return !bt_db_failed(&self->base);
}
