/* Keeps each build in the job that model/job_rules.h gives it. A build that was moved to another
 * job keeps its original names in given_site and given_name. */
#pragma once

#include "model/job_rules.h"
#include "model/part.h"
#include "store/sql.h"
#include "store/store.h"

/* The site and name that a build came with, which no rename changes; NULL-terminated. */
char **bt_job_names_given(BtStore *store, int64_t build_id, GError **error);

/* All of these need a write transaction, and leave failures on its connection. */

/* The job for a part, which is made if it is new. *is_moved tells whether it has other names. */
int64_t bt_job_names_find(BtStore *store, int64_t project_id, const BtPart *part, bool *is_moved);
/* For a build that such a part has gone into. */
void bt_job_names_keep_given(BtDb *db, int64_t build_id, const BtPart *part);
/* Restricts to builds that arrived with this site and name. For a query of builds b, jobs j. */
void bt_job_names_add_given(BtSql *sql, const char *site, const char *name);
/* Follows the project's decisions, after one about jobs has changed. */
void bt_job_names_apply(BtStore *store, int64_t project_id, const char *project);
