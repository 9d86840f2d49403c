/* One compile's include graph: a translation unit. One BtUnit is loaded again for each compile. */
#pragma once

#include "analysis/includes/lines.h"
#include "model/work.h"

#define BT_NO_LINE G_MAXUINT

/* Nodes are in the order in which the compiler first read them. Node 0 stands for the command, and
 * its children are a precompiled header, the source, and what no line is known to bring in. */
typedef struct {
    guint file;
    guint parent, line; /* the node and the line that first brought it in */
    guint end;          /* the nodes from this one up to `end` came in through it */
    /* bt_unit_find_dominators sets these. */
    guint dominator;   /* the nearest node through which every path to this one goes */
    bool has_one_line; /* without `line`, it would not be read */
} BtUnitNode;

typedef struct {
    guint from, to; /* nodes */
    guint line;
} BtUnitEdge;

typedef struct {
    BtUnitNode *nodes;
    guint count;
    BtUnitEdge *edges;
    guint edge_count;
    guint source;      /* its node, or 0 if that is not known */
    guint precompiled; /* the nodes from 1 up to this one came from a precompiled header */
    struct BtUnitSpace *space;
} BtUnit;

/* `lines` and `work` must outlive it. */
BtUnit *bt_unit_new(const BtIncludeLines *lines, const BtWork *work);
void bt_unit_free(BtUnit *unit);

/* False if its inputs are not known. */
bool bt_unit_load(BtUnit *unit, const BtWorkItem *item);
/* The indices (guint) of its inputs, which it lends, without the work of loading; or NULL. */
const GArray *bt_unit_list_files(BtUnit *unit, const BtWorkItem *item);
/* After either: the index of the source file or 0, and whether it has a precompiled header. */
guint bt_unit_source_file(const BtUnit *unit);
bool bt_unit_uses_precompiled(const BtUnit *unit);
/* Whether the file is the top of some precompiled header. */
bool bt_unit_is_precompiled(const BtUnit *unit, guint file);
/* 0 unless the file is an input. After bt_unit_load, it is its node. */
guint bt_unit_find(const BtUnit *unit, guint file);

void bt_unit_find_dominators(BtUnit *unit);
