/* Tells which entries of a merge queue joined their branch. The forge does not say so in any build,
 * so an entry is taken to have joined unless something shows that it was removed from the queue. */
#pragma once

#include "model/part.h"

/* A commit that was built on the branch or in its queue, over all jobs. */
typedef struct {
    const char *sha;
    bool queued;       /* else it was built on the branch itself */
    long request;      /* of one that was queued */
    const char *base;  /* likewise; may be NULL */
    int64_t start_ms;  /* of its first build */
    int64_t failed_ms; /* when the last of the jobs that failed ended, or BT_UNKNOWN */
    bool merged;       /* the result */
} BtBuiltCommit;

/* Sets `merged` in each BtBuiltCommit, and reorders them. `known` has every BtRevision. */
void bt_mark_merged(GArray *commits, const GPtrArray *known);
