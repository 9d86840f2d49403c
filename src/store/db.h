/* A database connection, on either engine. SQL names its bound values $1, $2, ...
 *
 * A join in braces, {CROSS JOIN steps s ON ...} or {LEFT JOIN ...}, is one look-up by key for each
 * row before it. Write large joins this way: PostgreSQL's statistics know nothing of a new build,
 * and left to itself it may compare every row with every other.
 *
 * Errors are sticky, as on a FILE: later calls do nothing and find no rows, until bt_db_check
 * returns the error. So a sequence of statements needs one check, at its end. */
#pragma once

#include "base/error.h"
#include "base/value.h"
#include "store/db_types.h"

typedef struct BtRows BtRows;
typedef struct BtLoad BtLoad;

void bt_db_begin_request(BtDb *db, gint64 since_us);
void bt_db_close(BtDb *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtDb, bt_db_close)

/* For messages: the location without any password. */
const char *bt_db_name(const BtDb *db);
bool bt_db_check(BtDb *db, GError **error);
bool bt_db_failed(const BtDb *db);
/* Sets the connection's sticky error. Only the first is kept. */
void bt_db_fail(BtDb *db, BtErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Whether the thread's deadline has passed, which is then the failure unless there is one. */
bool bt_db_is_overdue(BtDb *db);

/* Several statements with no values, with these placeholders for syntax that differs between
 * engines: {SERIAL} a generated key; {CLUSTERED} after a table that is read in key order;
 * {BY_BUILD} after one that is also large, and whose key begins with build_id. */
void bt_db_script(BtDb *db, const char *sql);
void bt_db_run(BtDb *db, const char *sql, BtValues values);
/* Runs an INSERT of one row, and returns its {SERIAL} key, which is called id, or BT_UNKNOWN. */
int64_t bt_db_insert(BtDb *db, const char *sql, BtValues values);
/* The first column of the first row, or BT_UNKNOWN, or NULL. */
int64_t bt_db_query_int(BtDb *db, const char *sql, BtValues values);
char *bt_db_query_text(BtDb *db, const char *sql, BtValues values);

/* Bound text and blobs must outlive the result, which is never NULL. */
BtRows *bt_db_query(BtDb *db, const char *sql, BtValues values);
void bt_rows_free(BtRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtRows, bt_rows_free)
bool bt_rows_next(BtRows *rows);
/* Each takes the row's next column, so do not call two in one expression or initialiser. Null is
 * BT_UNKNOWN, NAN or NULL. Text is lent until the next row. */
int64_t bt_rows_int(BtRows *rows);
bool bt_rows_bool(BtRows *rows);
double bt_rows_real(BtRows *rows);
const char *bt_rows_text(BtRows *rows);
char *bt_rows_copy(BtRows *rows);
BtValue bt_rows_blob(BtRows *rows);
BtValue bt_rows_value(BtRows *rows); /* of whichever type it is */
/* Of the current row; NULL past the last. */
const char *bt_rows_column_name(BtRows *rows, int index);

/* Where the engine has partitions, each of a {BY_BUILD} table holds this many ids of builds. */
#define BT_BUILDS_PER_PARTITION 128
/* Needed before a build's rows go into such a table. */
void bt_db_ensure_partition(BtDb *db, const char *table, int64_t build_id);
bool bt_db_is_partitioned(BtDb *db, const char *table);
/* Drops the partition, if there is one, that holds the build. Needs BT_DB_EXCLUSIVE, and blocks
 * readers until the transaction ends. */
void bt_db_drop_partition(BtDb *db, const char *table, int64_t build_id);

/* Inserts many rows by the engine's fastest way. No other statement may run until it is ended.
 * `into` is a table with its columns: "steps(job_id, id)". */
BtLoad *bt_db_load(BtDb *db, const char *into);
void bt_load_row(BtLoad *load, BtValues values);
void bt_load_end(BtLoad *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtLoad, bt_load_end)

/* Fails if the database is read-only. It takes no lock. */
void bt_db_require_writable(BtDb *db);
/* Transactions nest, and only the outermost counts. It commits unless something failed. */
void bt_db_begin(BtDb *db, BtDbMode mode);
bool bt_db_end(BtDb *db, GError **error);
void bt_db_rollback(BtDb *db);

/* From now on, text that is read has its credentials masked. */
void bt_db_mask_reads(BtDb *db);
