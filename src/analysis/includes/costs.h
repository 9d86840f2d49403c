/* What each header and each #include line costs a build that has no compiler cache, in CPU
 * seconds. NAN where none of its compiles could be estimated. */
#pragma once

#include "analysis/includes/estimate.h"

typedef struct {
    guint count;    /* the compiles that read it, other than as their source */
    double seconds; /* with all that it was the first to bring in */
    double self_seconds;
    double rebuild_seconds; /* of those compiles, whole */
} BtFileCost;

typedef struct {
    guint count;          /* the compiles that read the line and its header */
    guint savers;         /* those of them that get the header no other way */
    double saves_seconds; /* of what only this line brings in */
    bool is_in_source;    /* of a compile, and so not in a header */
} BtLineCost;

/* What removing one line saves in one compile. */
typedef struct {
    guint item, line;
    guint outer; /* the saving that this one is a part of, from 1; or 0 */
    float seconds;
} BtSaving;

typedef struct {
    const BtWork *work;
    BtIncludeLines *lines;
    BtUnit *unit;
    BtEstimate estimate;
    double *traced; /* for each file: what one reading took in the compiler's trace, or NAN */
    /* bt_header_costs_add_up sets these. */
    BtFileCost *of_files; /* by the index of the file in the evidence */
    BtLineCost *of_lines; /* by the index of the line */
    GArray *savings;      /* BtSaving, by item; not those that are a tiny part of their compile */
    double *own; /* bt_header_costs_load sets it: for each node of `unit`, that of the file alone */
} BtHeaderCosts;

/* `work` must have evidence, and outlive the costs. `seconds` has each item's time without a
 * compiler cache, or NAN. The caller may then fill in `traced`. */
BtHeaderCosts *bt_header_costs_new(const BtWork *work, const double *seconds);
void bt_header_costs_free(BtHeaderCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtHeaderCosts, bt_header_costs_free)

/* `of_lines` and `savings` take 50 % longer, and stay empty unless they are wanted. */
void bt_header_costs_add_up(BtHeaderCosts *costs, bool wants_lines);
/* Loads one item into `unit`, and sets `own`. False if its inputs are not known. */
bool bt_header_costs_load(BtHeaderCosts *costs, guint item);
/* The index of the one file whose path is or ends with `name`, which may be in <> or ""; or 0. */
guint bt_header_costs_find(const BtHeaderCosts *costs, const char *name);
