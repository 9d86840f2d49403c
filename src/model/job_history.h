/* One metric of every step of a job over a run of builds, with each build's evidence: the plain
 * data that the store loads and the analysis reads. A step is a row, and a build is a column. */
#pragma once

#include "model/evidence.h"
#include "model/step.h"

typedef enum { BT_ROLE_OTHER, BT_ROLE_COMPILE, BT_ROLE_LINK, BT_ROLE_ENCLOSING } BtCommandRole;

typedef struct {
    const char *key;
    const char *source; /* of a command, if it has one */
    guint parent;       /* the row of a command's target, or of the section around one; or 0 */
    BtCommandRole role;
    bool is_benchmark; /* of a test, in a history of its time */
} BtStepInfo;

/* What one build recorded of a command besides the metric. Unknown is NAN, 0 or NULL. */
typedef struct {
    float start, seconds, cpu_seconds, peak_rss, page_faults, input_bytes;
    guint set; /* in its build's evidence */
    BtCacheResult cache;
    uint64_t inputs_hash, compiler_hash;
    /* Equal texts are one pointer. The line has words such as <output> for the command's files. */
    const char *line;
    const char *compiler; /* the real one and its version, from evidence */
    const char *program;  /* what stands for it in the line */
} BtCommandRun;

typedef struct {
    /* By row, with NAN for an absent step. NULL for a kind of which the build has no value, which
     * may be since it was pruned or not loaded. */
    double *values[BT_STEP_KINDS];
    double *uncounted[BT_STEP_KINDS]; /* likewise, of what failed or did not finish */
    BtCommandRun *runs;               /* by row; NULL unless it has commands */
    const BtEvidence *evidence;       /* may be NULL */
    const char *host;                 /* the runner's name; may be NULL */
    /* BtTouchedFile, of the commits since the column before; NULL unless all of those are known. */
    GArray *touched;
    bool failed;       /* or lost records; so steps that it lacks need not be gone */
    bool pruned;       /* its commands, tests, headers and templates are gone */
    bool other_branch; /* of another branch: in no series, but it may have compiled what a cache
                   later served */
    bool unloaded;     /* it has only its total and its sections, to save time */
} BtColumnData;

typedef struct {
    bool is_time; /* so that it depends on the machine, and on how much was rebuilt */
    bool is_wall_time;
    GArray *steps[BT_STEP_KINDS]; /* BtStepInfo. Row 0 is no step, except that it is the build */
    BtColumnData *column;
    guint columns;
    /* For a branch: the columns before this one came after its fork point, the nearest last, and
     * only show how noisy the job is. Else 0. */
    guint first_ancestor;
    GStringChunk *texts;
    GPtrArray *owned; /* what the columns' evidence is part of */
} BtJobHistory;

/* With no step but the build, and no values. */
BtJobHistory *bt_job_history_new(guint columns);
void bt_job_history_free(BtJobHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtJobHistory, bt_job_history_free)

/* Returns its row. All steps of a kind must be added before any of its values is set. */
guint bt_job_history_add_step(BtJobHistory *history, BtStepKind kind, const char *key);
void bt_job_history_set(BtJobHistory *history, BtStepKind kind, guint row, guint column,
                        double value);
void bt_job_history_set_uncounted(BtJobHistory *history, BtStepKind kind, guint row, guint column,
                                  double value);

static inline guint bt_step_count(const BtJobHistory *history, BtStepKind kind)
{
    return history->steps[kind]->len;
}

static inline BtStepInfo *bt_step_info(const BtJobHistory *history, BtStepKind kind, guint row)
{
    return &g_array_index(history->steps[kind], BtStepInfo, row);
}

static inline double bt_step_value(const BtJobHistory *history, BtStepKind kind, guint row,
                                   guint column)
{
    const double *values = history->column[column].values[kind];

    return values ? values[row] : NAN;
}

/* Also of a step that failed. */
static inline double bt_recorded_value(const BtJobHistory *history, BtStepKind kind, guint row,
                                       guint column)
{
    const double *uncounted = history->column[column].uncounted[kind];
    double value = bt_step_value(history, kind, row, column);

    return isnan(value) && uncounted ? uncounted[row] : value;
}
