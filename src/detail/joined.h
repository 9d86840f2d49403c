/* A detail file keeps packs under the names that they came with, so that a rename can be undone.
 * This shows all that belong to one job as one. */
#pragma once

#include "detail/detail.h"
#include "store/builds.h"

typedef struct {
    BtDetailJob whole; /* it has no names, and borrows the packs and findings */
    GPtrArray *parts;  /* BtDetailJob */
    size_t findings;   /* how many of `whole` the parts have */
} BtJoinedJob;

/* `rules` are those of model/job_rules.h. */
BtJoinedJob bt_detail_join(const BtDetail *detail, const GPtrArray *rules, const BtJob *job);
/* Gives the parts what pruning has made of `whole`. */
void bt_joined_job_write_back(const BtJoinedJob *joined);
void bt_joined_job_clear(BtJoinedJob *joined);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtJoinedJob, bt_joined_job_clear)
