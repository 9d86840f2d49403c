/* How one compile's inputs differ between two builds. */
#pragma once

#include "model/evidence.h"

/* Remembers what it has learnt of each build, whose evidence must outlive it. */
typedef struct BtInputs BtInputs;

BtInputs *bt_inputs_new(void);
void bt_inputs_free(BtInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtInputs, bt_inputs_free)

typedef struct {
    const BtEvidence *evidence;
    guint set;
} BtInputSet;

typedef struct {
    /* The files (guint) of `set` whose content is not that in `other`. Lent until the next call. */
    const GArray *edited;
    /* Of their includes, the one that brings in most that `other` lacks; NULL if none does. */
    const BtInclude *include;
    guint includer, included;
    double bytes;
} BtInputChange;

/* With `project_only`, files outside the project count as unchanged: a compiler brings its own. */
BtInputChange bt_compare_inputs(BtInputs *inputs, BtInputSet set, BtInputSet other,
                                bool project_only);

/* Replaces `files` (guint) with those of the set. */
void bt_list_inputs(BtInputSet set, GArray *files);
/* How many of the build's compiles read both files, which may be the same. */
guint bt_count_readers(BtInputs *inputs, const BtEvidence *evidence, guint file, guint other);
