/* A BtBuild to and from its row. */
#pragma once

#include "model/part.h"
#include "store/build.h"
#include "store/sql.h"

/* Begins a query for whole builds; conditions follow it with AND, on b, j (job), p (project). */
BtSql *bt_build_row_select(void);
BtBuild *bt_build_row_read(BtRows *rows);

/* BtBuild's `lost_records`, as a condition on the build `b`. Braces are special in our SQL. */
#define BT_SQL_LOST_RECORDS                                                                        \
    "(b.commands > 0 AND EXISTS (SELECT 1 FROM parts l WHERE l.build_id = b.id AND l.details "     \
    "LIKE '_" BT_LOST_RECORDS_MEMBER "_'))"
/* Inserts it and sets its id if that is 0, else updates it. */
void bt_build_row_save(BtDb *db, BtBuild *build);
/* Updates only what its steps and parts add up to, which no index holds. */
void bt_build_row_save_totals(BtDb *db, const BtBuild *build);
