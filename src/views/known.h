/* What the site has read of each job already, so that `jobs` and `changes` need not read it again.
 */
#pragma once

#include "views/branch_history.h"

/* The cells of `jobs` that take a whole branch history. */
typedef struct {
    char *recent, *groups, *branches; /* JSON */
    bool too_little_history;
} BtJobCells;

BtJobCells bt_job_cells(const BtBranchHistory *branch_history);
void bt_job_cells_clear(BtJobCells *cells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtJobCells, bt_job_cells_clear)

/* One of a job's groups. They come in the order of the first one's `groups`. */
typedef struct {
    int64_t job_id;
    const BtBranchHistory *branch_history; /* it may have dropped its oldest points */
    GPtrArray *findings;                   /* of seconds, with those of steps */
    BtJobCells cells;
} BtLoadedBranch;
