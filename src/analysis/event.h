/* The changes that happened together: at one column, or over one gradual change. */
#pragma once

#include "analysis/comparable.h"
#include "analysis/step_change.h"

enum { BT_SIDE_COLUMNS = 5 };

/* Columns on one side of an event, the nearest first. */
typedef struct {
    guint column[BT_SIDE_COLUMNS];
    guint count;
} BtSide;

/* What the machine did to the times of steps that did the same work. */
typedef struct {
    double factor; /* after over before; NAN where nothing shows it */
    BtCause cause; /* `machine` or `unknown` if it moved; else BT_CAUSE_NONE */
    bool measured;
    BtCulprit culprit;
    bool transient; /* it did not last, so it is corrected for but not reported */
} BtCommonMove;

typedef struct {
    guint column, until, previous; /* as in BtFinding */
    GArray *changes;               /* BtStepChange */
    GPtrArray *culprits;           /* owns those of the changes */
    BtSide before, after;          /* a step's level on a side is its median there */
    bool has_evidence;             /* both `previous` and `column` do */
    bool totals_unreliable; /* by a test that failed on one side, and took another time for that */
    bool pairwise;          /* its figures are those of just these two */
    BtCommonMove move;
    guint uncompared; /* compiles that changed, and have only cache hits before them */
    double uncompared_seconds;
    /* Of a gradual change, by row: the sudden changes in its course, which are events of their own.
     * NULL for a kind that has none. */
    double *sudden_changes[BT_STEP_KINDS];
    double hidden_sudden_delta; /* what those added to the build, where its own series took it for
                             the gradual change */
} BtEvent;

BtEvent *bt_event_new(guint previous, guint column, guint until);
void bt_event_free(BtEvent *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtEvent, bt_event_free)

/* The copy lives as long as the event. */
BtCulprit *bt_event_add_culprit(BtEvent *event, BtCulprit culprit);

/* Notes a sudden change in the course of a gradual change. */
void bt_event_add_sudden_change(BtEvent *gradual, const BtJobHistory *history,
                                const BtStepChange *sudden);

/* Chooses the sides among the columns from `first` up to, but not including, `end`. */
void bt_event_choose_sides(BtEvent *event, const BtComparable *comparable, guint first, guint end);
/* NAN unless the step really ran in most of the side's columns that have such steps. */
double bt_level(const BtComparable *comparable, BtStepKind kind, guint row, const BtSide *side);

/* The event's change in row 0 of this kind, but for one of cause `cache`; or NULL. */
const BtStepChange *bt_event_find_whole(const BtEvent *event, BtStepKind kind);
/* Keeps the changes for which `keeps` is true. */
void bt_event_filter(BtEvent *event, bool (*keeps)(const BtStepChange *change, const void *context),
                     const void *context);
