/* One metric of every step of a job over a run of builds, as one matrix for each kind of step, and
 * what that tells about which builds can be compared. `changes` and `compare` both work on this. */
#pragma once

#include "store/cells.h"

typedef struct {
    guint rows, columns; /* a row for each id of a step; the build itself has row 0 */
    double *values;      /* NAN where there is none */
    GPtrArray *keys;
    int32_t *forms; /* of commands, for each value; of sections, each row's depth */
} BtMatrix;

static inline double *bt_matrix_row(const BtMatrix *matrix, guint row)
{
    return matrix->values + (size_t)row * matrix->columns;
}

typedef enum { BT_ROLE_COMPILE, BT_ROLE_LINK, BT_ROLE_OTHER, BT_ROLE_ENCLOSING } BtCommandRole;

typedef struct {
    BtStore *store;
    int64_t job_id;
    int64_t other_job_id; /* if a column is of another job; its forms are negated. Else 0 */
    const char *metric;
    bool is_time; /* so that it depends on the machine, and on how much was rebuilt */
    guint columns;
    BtMatrix of[BT_STEP_KINDS];

    /* For each command: */
    guint8 *roles;  /* BtCommandRole */
    guint *targets; /* its target's row, or 0 */
    /* For each value of a command: it came from a compiler cache. NULL if the job uses none. */
    bool *cached;
    /* For each column: much of the work was skipped, so its totals say nothing of the code. */
    bool *partial;
    /* For each column: its commands, tests, headers and templates are gone, so not known. */
    bool *pruned;
    /* For each value of a target: some of its commands were skipped. */
    bool *target_partial;
} BtJobHistory;

/* `columns` has a GPtrArray of BtBuild for each, newest first; the newest value that counts is
 * taken. Without `counted_only`, failed builds and steps count too. */
BtJobHistory *bt_job_history_load(BtStore *store, const GPtrArray *columns, const char *metric,
                                  bool counted_only, GError **error);
void bt_job_history_free(BtJobHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtJobHistory, bt_job_history_free)

/* Fills in `cached`, `partial` and `target_partial`. In views/changes/skipped.c. */
void bt_job_history_mark_skipped(BtJobHistory *history);

static inline bool bt_was_cached(const BtJobHistory *history, guint command, guint column)
{
    return history->cached && history->cached[(size_t)command * history->columns + column];
}

/* The source of the command in this row, or else its key. */
char *bt_command_file(const BtJobHistory *history, guint row);
/* The value if the step really did all its work there, else NAN. */
double bt_real_value(const BtJobHistory *history, BtStepKind kind, guint row, guint column);
