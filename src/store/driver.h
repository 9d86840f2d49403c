/* What an engine supplies to store/db.c. Nothing here is called once the connection has failed,
 * except `rollback` and the functions that free. */
#pragma once

#include "base/error.h"
#include "base/value.h"
#include "store/db_types.h"

typedef struct {
    const char *serial, *clustered, *by_build;
    const char *begin[BT_DB_EXCLUSIVE + 1];
    const char *list_tables;  /* in order of creation, without partitions or the engine's own */
    const char *list_serials; /* each table that has generated a key, and the last one */
    const char *set_serial;   /* takes a row of the above */
    const char *plan_shrink;  /* the statements that free what this transaction has deleted */

    void (*close)(BtDb *db);
    void (*set_persistent_options)(BtDb *db);
    void (*require_writable)(BtDb *db);
    void (*script)(BtDb *db, const char *sql);
    void (*rollback)(BtDb *db);
    bool (*backup)(BtDb *db, const char *path, GError **error);
    BtDb *(*clone)(BtDb *db); /* optional */

    /* NULL for an engine without partitions. */
    bool (*is_partitioned)(BtDb *db, const char *table);
    void (*ensure_partition)(BtDb *db, const char *table, int64_t build_id);
    void (*drop_partition)(BtDb *db, const char *table, int64_t build_id);

    void *(*query)(BtDb *db, const char *sql, BtValues values);
    int64_t (*last_id)(BtDb *db); /* optional: for an engine where RETURNING is slow */
    bool (*next)(BtDb *db, void *cursor);
    BtValue (*column)(void *cursor, int index, BtValueType type); /* BT_NULL: as it is stored */
    const char *(*column_name)(void *cursor, int index);          /* NULL past the last */
    void (*release)(BtDb *db, void *cursor);

    void *(*load)(BtDb *db, const char *into, size_t columns);
    void (*load_row)(BtDb *db, void *loader, BtValues values);
    void (*load_end)(BtDb *db, void *loader);
} BtDriver;

/* A driver's connection has this as its first member. */
struct BtDb {
    const BtDriver *driver;
    char *name;
    GError *failure;
    int depth;               /* of transactions */
    gint64 request_since_us; /* 0 for a command */
    bool reported_waiting;
    bool masks; /* credentials, in the text that is read */
};
