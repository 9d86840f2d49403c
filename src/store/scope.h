/* A store's scope as SQL. Every query that begins at a name or an id, and not at a row that was
 * found before, must use one of these. */
#pragma once

#include "store/internal.h"

/* Adds the condition to a query that calls its project p. */
void bt_scope_add(const BtStore *store, BtSql *sql);
/* Likewise to one that calls its build b. */
void bt_scope_add_for_build(const BtStore *store, BtSql *sql);

/* Each gives the id back, or BT_UNKNOWN, which matches no row, if it is out of scope. */
int64_t bt_scope_project(const BtStore *store, int64_t project_id);
int64_t bt_scope_job(const BtStore *store, int64_t job_id);
