/* What the files of the store share, and nothing outside it sees. */
#pragma once

#include "store/db.h"
#include "store/sql.h"
#include "store/store_types.h"

struct BtStore {
    BtDb *db;
    BtScope scope;
    char *identity;
};

/* Returns `result` if the connection has not failed, else frees it. */
GPtrArray *bt_store_checked(BtStore *store, GPtrArray *result, GError **error);

/* Locks the job, and invalidates anything cached for it. */
void bt_job_note_write(BtDb *db, int64_t job_id);
/* Fails `db` if the name, which messages call `what`, cannot be kept. None is "default". */
BtValue bt_name_column(BtDb *db, const char *what, const char *name);

/* A step's start, to and from its column. */
static inline BtValue bt_start_column(int64_t start_ms, int64_t origin_ms)
{
    return bt_known(start_ms) ? bt_int(start_ms - origin_ms) : bt_null();
}

static inline int64_t bt_rows_start(BtRows *rows, int64_t origin_ms)
{
    int64_t offset_ms = bt_rows_int(rows);

    return bt_known(offset_ms) ? origin_ms + offset_ms : BT_UNKNOWN;
}

#define BT_DIAGNOSTIC_COLUMNS                                                                      \
    "position, is_error, source_line, log_line, subproject, source, text, context, target, "       \
    "language, output, output_type, line, working_dir, exit_condition, labels"

/* For a filter's numbers, of which zero matches everything. */
static inline BtValue bt_unless_zero(int64_t value)
{
    return value ? bt_int(value) : bt_null();
}
