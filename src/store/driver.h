/* What an engine supplies to store/db.c. Nothing here is called once the connection has failed,
 * but for `rollback` and the functions that free. */
#pragma once

#include "store/db.h"

typedef struct {
    const char *serial, *clustered, *by_build;
    const char *begin_read, *begin_write;
    const char *list_tables;

    void (*close)(BtDb *db);
    void (*adopt)(BtDb *db);
    void (*script)(BtDb *db, const char *sql);
    void (*rollback)(BtDb *db);

    void *(*query)(BtDb *db, const char *sql, BtValues values);
    bool (*next)(BtDb *db, void *cursor);
    BtValue (*column)(void *cursor, int index, BtValueType type);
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
    int depth; /* of transactions */
};

BtDb *bt_sqlite_open(const char *path, bool create, GError **error);
