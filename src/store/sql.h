/* A statement whose conditions are put together at run time. */
#pragma once

#include "store/db.h"

typedef struct {
    GString *text;
    GArray *values;
} BtSql;

BtSql *bt_sql_new(const char *text);
void bt_sql_free(BtSql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtSql, bt_sql_free)
/* Appends `text` with the value bound at each '?'. Does nothing if the value is null. */
void bt_sql_add(BtSql *sql, const char *text, BtValue value);
BtRows *bt_db_query_sql(BtDb *db, const BtSql *sql);
/* The first column of the first row, or BT_UNKNOWN. */
int64_t bt_db_query_sql_int(BtDb *db, const BtSql *sql);
