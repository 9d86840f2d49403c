/* A store, and what it may read and write. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct BtStore BtStore;

typedef enum {
    BT_STORE_READ,  /* it must exist */
    BT_STORE_WRITE, /* it is made if it does not */
} BtStoreAccess;

/* The projects that a store can find and fill. To its queries, the others do not exist. Zeroed, it
 * reads the public ones. A store opens with every project, for writing. */
typedef struct {
    bool all_projects;  /* with `writes`, also those that are yet to be made */
    int64_t project_id; /* otherwise this one, and unless it `writes`, the public ones */
    bool writes;
    bool makes_private; /* the projects that its parts create */
} BtScope;
