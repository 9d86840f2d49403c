/* The PostgreSQL driver's partitions, and the locks that guard them. */
#pragma once

#include "store/db.h"

/* Any numbers will do, as long as every buildtrend uses the same. */
#define WRITERS_LOCK "7093843"
#define PARTITIONS_LOCK "7093844"
/* A dropped table vanishes from older snapshots too, so readers share this lock before they take
 * theirs. It is a table's, since asking for an advisory one would itself take the snapshot. */
#define READERS_LOCK "LOCK TABLE buildtrend_schema"
/* All readers queue behind one who waits for a table, so the wait is bounded. */
#define LOCK_TIMEOUT "lock_timeout = 30000"
#define OUR_SCHEMA "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"

bool bt_postgres_is_partitioned(BtDb *db, const char *table);
void bt_postgres_ensure_partition(BtDb *db, const char *table, int64_t build_id);
void bt_postgres_drop_partition(BtDb *db, const char *table, int64_t build_id);
