/* What the files that an event's commits touched say of its cause. */
#pragma once

#include "analysis/explain/context.h"
#include "model/part.h"

typedef struct {
    bool only_docs;              /* they are known, and none can affect a build */
    const BtTouchedFile *header; /* one that gained an include; else the only one; or NULL */
} BtDiff;

BtDiff bt_read_diff(const BtExplaining *self);
