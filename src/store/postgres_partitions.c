#include "store/postgres_partitions.h"

#include <inttypes.h>

static bool has_relation(BtDb *db, const char *name, const char *kind)
{
    return bt_known(bt_db_query_int(db,
                                    "SELECT 1 FROM pg_class WHERE relname = $1"
                                    " AND relkind::text = $2 AND relnamespace = " OUR_SCHEMA,
                                    BT_VALUES(bt_text(name), bt_text(kind))));
}

bool bt_postgres_is_partitioned(BtDb *db, const char *table)
{
    return has_relation(db, table, "p");
}

static int64_t first_of_partition(int64_t build_id)
{
    return build_id - build_id % BT_BUILDS_PER_PARTITION;
}

static char *partition_name(const char *table, int64_t build_id)
{
    return g_strdup_printf("%s_%" PRId64, table, first_of_partition(build_id));
}

/* Attaching, unlike CREATE ... PARTITION OF, lets readers and other writers go on. */
void bt_postgres_ensure_partition(BtDb *db, const char *table, int64_t build_id)
{
    int64_t first = first_of_partition(build_id);
    g_autofree char *name = partition_name(table, build_id);

    if (has_relation(db, name, "r"))
        return;
    bt_db_script(db, "SELECT pg_advisory_xact_lock(" PARTITIONS_LOCK ")");
    if (has_relation(db, name, "r"))
        return;
    g_autofree char *sql = g_strdup_printf(
        "CREATE TABLE %s (LIKE %s INCLUDING ALL);"
        "ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%" PRId64 ") TO (%" PRId64 ")",
        name, table, table, name, first, first + BT_BUILDS_PER_PARTITION);
    bt_db_script(db, sql);
}

void bt_postgres_drop_partition(BtDb *db, const char *table, int64_t build_id)
{
    g_autofree char *name = partition_name(table, build_id);
    g_autofree char *sql =
        g_strconcat("SET LOCAL " LOCK_TIMEOUT ";" READERS_LOCK "; DROP TABLE ", name, NULL);

    if (has_relation(db, name, "r"))
        bt_db_script(db, sql);
}
