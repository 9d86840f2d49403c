#include "analysis/event.h"

#include "analysis/stats.h"

BtEvent *bt_event_new(guint previous, guint column, guint until)
{
    BtEvent *event = g_new(BtEvent, 1);

    *event = (BtEvent){column,
                       until,
                       previous,
                       g_array_new(false, false, sizeof(BtStepChange)),
                       g_ptr_array_new_with_free_func(g_free),
                       .move.factor = NAN};
    return event;
}

void bt_event_free(BtEvent *event)
{
    g_array_unref(event->changes);
    g_ptr_array_unref(event->culprits);
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_free(event->sudden_changes[kind]);
    g_free(event);
}

void bt_event_add_sudden_change(BtEvent *gradual, const BtJobHistory *history,
                                const BtStepChange *sudden)
{
    if (!gradual->sudden_changes[sudden->kind])
        gradual->sudden_changes[sudden->kind] =
            g_new0(double, bt_step_count(history, sudden->kind));
    gradual->sudden_changes[sudden->kind][sudden->row] += bt_change_delta(sudden);
}

BtCulprit *bt_event_add_culprit(BtEvent *event, BtCulprit culprit)
{
    BtCulprit *copy = g_new(BtCulprit, 1);

    *copy = culprit;
    g_ptr_array_add(event->culprits, copy);
    return copy;
}

void bt_event_choose_sides(BtEvent *event, const BtComparable *comparable, guint first, guint end)
{
    const BtColumnData *columns = comparable->history->column;
    guint most = event->pairwise ? 1 : BT_SIDE_COLUMNS;
    /* A gradual change may begin at the first column or end at the last, so its sides reach into
     * it. */
    guint reach = MIN((event->until - event->column) / 8, BT_SIDE_COLUMNS - 1);

    event->before = (BtSide){{event->previous}, 1};
    event->after = (BtSide){{event->until}, 1};
    for (guint i = event->column + reach; i-- > first && event->before.count < most;) {
        if (i != event->previous && !columns[i].failed)
            event->before.column[event->before.count++] = i;
    }
    for (guint i = event->until - reach; i < end && event->after.count < most; i++) {
        if (i != event->until && !columns[i].failed)
            event->after.column[event->after.count++] = i;
    }
}

double bt_level(const BtComparable *comparable, BtStepKind kind, guint row, const BtSide *side)
{
    double values[BT_SIDE_COLUMNS];
    guint count = 0, possible = 0;

    for (guint i = 0; i < side->count; i++) {
        guint column = side->column[i];
        values[count] = bt_real_value(comparable, kind, row, column);
        possible += !isnan(values[count]) || (comparable->history->column[column].values[kind] &&
                                              !comparable->partial[column]);
        count += !isnan(values[count]);
    }
    return count * 2 > possible ? bt_quantile(values, count, 0.5) : NAN;
}

const BtStepChange *bt_event_find_whole(const BtEvent *event, BtStepKind kind)
{
    for (guint i = 0; i < event->changes->len; i++) {
        const BtStepChange *change = bt_change_at(event->changes, i);
        if (change->kind == kind && change->row == 0 && change->cause != BT_CAUSE_CACHE)
            return change;
    }
    return NULL;
}

void bt_event_filter(BtEvent *event, bool (*keeps)(const BtStepChange *change, const void *context),
                     const void *context)
{
    guint kept = 0;

    for (guint i = 0; i < event->changes->len; i++) {
        if (keeps(bt_change_at(event->changes, i), context))
            *bt_change_at(event->changes, kept++) = *bt_change_at(event->changes, i);
    }
    g_array_set_size(event->changes, kept);
}
