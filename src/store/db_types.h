/* What store/db.h and the drivers' interface share. */
#pragma once

typedef struct BtDb BtDb;

typedef enum {
    BT_DB_READ, /* sees one state throughout */
    BT_DB_WRITE,
    BT_DB_EXCLUSIVE, /* excludes all other writers */
} BtDbMode;
