/* What the analysis concludes, as plain data. report/finding.h puts it into words. */
#pragma once

#include "model/step.h"

typedef enum {
    BT_CAUSE_NONE, /* within noise */
    BT_CAUSE_CODE,
    BT_CAUSE_FLAGS,
    BT_CAUSE_TOOLCHAIN,
    BT_CAUSE_ADDED,
    BT_CAUSE_REMOVED,
    BT_CAUSE_CACHE,
    BT_CAUSE_PARALLELISM,
    BT_CAUSE_MACHINE,
    BT_CAUSE_UNKNOWN,
    BT_CAUSES, /* how many there are */
} BtCause;

/* NULL for BT_CAUSE_NONE. */
extern const char *const bt_cause_names[BT_CAUSES];

/* What shows the cause. The comments name the members of BtCulprit that each one uses. */
typedef enum {
    BT_SIGN_INCLUDE,          /* `file`:`line` includes `name`, which `count` compiles read */
    BT_SIGN_DIFF_INCLUDE,     /* the same but for `count`, known only from the commit's diff */
    BT_SIGN_EDIT,             /* `file` changed, which `count` compiles read */
    BT_SIGN_TRACE,            /* header `name` costs more; it seems to come in through `file` */
    BT_SIGN_FLAGS,            /* `name` says how the line changed */
    BT_SIGN_COMPILER,         /* from `old_name` to `name` */
    BT_SIGN_MISSES,           /* `count` compiles ran that a cache or an earlier build had served */
    BT_SIGN_JOBS,             /* from `old_count` to `count` commands at once */
    BT_SIGN_CORES,            /* from `old_count` to `count` cores */
    BT_SIGN_CONTROLS,         /* `count` commands that did the same work moved too */
    BT_SIGN_WAITING,          /* the time moved, and the CPU time less so */
    BT_SIGN_MEMORY_UNCHANGED, /* the rest are about a move of nearly all steps alike */
    BT_SIGN_MEMORY_CHANGED,
    BT_SIGN_OTHERS_UNCHANGED, /* `name` is "links", "tests" or "compiles" */
    BT_SIGN_OTHERS_CHANGED,
    BT_SIGN_MACHINE,   /* from `old_name` to `name` */
    BT_SIGN_ONLY_DOCS, /* the commits touched nothing that is built */
    BT_SIGN_NONE,      /* no evidence; `file`, if any, is a header that the commits touched */
} BtSign;

typedef struct {
    BtSign sign;
    const char *file, *name, *old_name;
    guint line, count, old_count;
    bool is_new; /* of a traced header */
    bool gone;   /* of an include: it was taken out */
    guint row;   /* a command that it affects, or 0 */
    guint since; /* the column in which that command last ran without it */
} BtCulprit;

typedef struct {
    BtStepKind kind;
    const char *key;    /* NULL for what the listed parts of this kind leave over */
    const char *source; /* of a command; else its key */
    const char *target;
    double delta;
    BtCause cause;
    bool named; /* it is among the few most significant */
} BtFindingPart;

enum { BT_MAX_CULPRITS = 2 };

/* One cause of a change at one column; or, for a single step, its change and the main cause. */
typedef struct {
    BtStepKind kind;
    guint row;
    const char *key;           /* "" for the build */
    const char *file, *target; /* the source or header that is most to blame, and where; or NULL */
    const char *source;        /* of a command; else its key */
    const char *flags;         /* how the command line changed, if that is the cause */
    BtCause cause;
    bool measured;  /* from evidence; else inferred from times */
    bool summed;    /* its figures add up steps that may have run side by side */
    bool estimated; /* the builds did different amounts of work, so this is not their difference */
    bool uncertain; /* inferred from too few builds to know their noise */
    bool by_size; /* inferred from the inputs' size, as a cache had served every earlier compile */
    bool is_benchmark;    /* its figures are for one iteration */
    const char *next_key; /* of a benchmark: that of the first of its `others` */
    double before, after; /* NAN for a step that was added, or removed */
    guint column, until;  /* the first at the new level; they differ for a gradual change */
    guint previous;       /* the last column at the old level */
    bool current;         /* no later change reverted it */
    BtCulprit culprits[BT_MAX_CULPRITS];
    guint culprit_count;
    guint others;  /* further steps that changed with it, for a metric that does not add up */
    GArray *parts; /* BtFindingPart, by kind and largest first; for times, each kind adds up */
} BtFinding;

/* The texts of its findings are its own, so it outlives the history. */
typedef struct {
    GArray *findings; /* BtFinding: one for each column and cause, largest first */
    GArray *steps;    /* BtFinding: one for each step that changed, largest first */
    GStringChunk *texts;
} BtFindings;

BtFindings *bt_findings_new(void);
void bt_findings_free(BtFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtFindings, bt_findings_free)

/* Takes over the finding's parts, and copies its texts. */
void bt_findings_add(BtFindings *findings, GArray *list, BtFinding finding);

static inline double bt_delta(double before, double after)
{
    return (isnan(after) ? 0 : after) - (isnan(before) ? 0 : before);
}
