/* A BtBuild to and from its row. */
#pragma once

#include "store/builds.h"
#include "store/db.h"

/* Begins a query for whole builds; conditions follow it with AND, on b, j (job), p (project). */
BtSql *bt_build_row_select(void);
BtBuild *bt_build_row_read(BtRows *rows);
/* Inserts it and sets its id if that is 0, else updates it. */
void bt_build_row_save(BtDb *db, BtBuild *build);
/* Updates only what its steps and parts add up to, which no index holds. */
void bt_build_row_save_totals(BtDb *db, const BtBuild *build);
