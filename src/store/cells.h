/* Reads the steps of one job's builds into a history. It goes by step id, which is faster than by
 * key. */
#pragma once

#include "model/job_history.h"
#include "store/builds.h"

typedef struct BtCellReader BtCellReader;

/* `rows` has a table for each kind of step, from a key to its row in the history, to which this
 * adds the job's steps. Failures are left on the store's connection. */
BtCellReader *bt_cell_reader_new(BtStore *store, int64_t job_id, const char *metric,
                                 BtJobHistory *history, GHashTable **rows);
void bt_cell_reader_free(BtCellReader *reader);

/* Sets the column's values of this kind to the build's. */
bool bt_cell_reader_read(BtCellReader *reader, const BtBuild *build, BtStepKind kind, guint column,
                         GError **error);
/* Adds to the column's commands, which must be of the same build. */
void bt_cell_reader_add_evidence(BtCellReader *reader, const BtEvidence *evidence, guint column);
