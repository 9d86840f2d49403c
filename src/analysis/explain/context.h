/* What the parts of an explanation share. */
#pragma once

#include "analysis/event.h"
#include "analysis/explain/flags.h"

typedef struct {
    const BtComparable *comparable;
    const BtJobHistory *history;
    BtFlags *flags;
    BtEvent *event;
} BtExplaining;

static inline const BtCommandRun *bt_run_at(const BtExplaining *self, guint row, guint column)
{
    return &self->history->column[column].runs[row];
}

static inline bool bt_is_compile(const BtExplaining *self, guint row)
{
    return bt_step_info(self->history, BT_STEP_COMMAND, row)->role == BT_ROLE_COMPILE;
}

/* The run's compiler, by a name that can be compared with that of `other`; may be NULL. */
static inline const char *bt_compiler_of(const BtCommandRun *run, const BtCommandRun *other)
{
    return run->compiler && other->compiler ? run->compiler : run->program;
}

static inline bool bt_compiler_differs(const BtCommandRun *before, const BtCommandRun *after)
{
    const char *old = bt_compiler_of(before, after), *new = bt_compiler_of(after, before);

    return (old && new &&old != new) || (before->compiler_hash && after->compiler_hash &&
                                         before->compiler_hash != after->compiler_hash);
}

/* The step's levels on the two sides of the event. */
static inline BtStepChange bt_levels(const BtExplaining *self, BtStepKind kind, guint row)
{
    const BtEvent *event = self->event;
    double sudden_changes = event->sudden_changes[kind] ? event->sudden_changes[kind][row] : 0;

    return (BtStepChange){kind,
                          row,
                          event->column,
                          event->until,
                          event->previous,
                          .before = bt_level(self->comparable, kind, row, &event->before),
                          .after = bt_level(self->comparable, kind, row, &event->after) -
                                   sudden_changes};
}
