/* Chooses the changes of an event that add up: a second of a command is also one of its target, of
 * a header and of a section, and must count once. */
#pragma once

#include "analysis/explain/context.h"

/* The part of a change that no other entry covers. */
typedef struct {
    BtStepChange *change;
    double summed, wall;
} BtEntry;

static inline BtEntry *bt_entry_at(const GArray *entries, guint index)
{
    return &g_array_index(entries, BtEntry, index);
}

/* Largest first, whichever their direction. */
void bt_sort_entries(GArray *entries);

/* BtEntry, largest first, with `wall` the same as `summed`. Gives every change of a step a cause.
 * Sections are all there but for those inside another that changed. */
GArray *bt_list_entries(const BtExplaining *self);
