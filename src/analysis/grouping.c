#include "analysis/grouping.h"

#define BLURRED_WEIGHT 0.25 /* its column is a guess, so a known one is preferred */

/* A gradual change this short may be a sudden one that noise has blurred. */
enum { SHORT_GRADUAL = 10, LONGEST_PAUSE = 4 };

static bool is_gradual(const BtStepChange *change)
{
    return change->until > change->column;
}

static bool may_be_gradual(const BtStepChange *change)
{
    return is_gradual(change) || change->faint || change->blurred;
}

static bool rises(const BtStepChange *change)
{
    return bt_change_delta(change) > 0;
}

/* For each column, the sizes of the sudden changes there. What was measured is surely there. */
static double *weigh_columns(const GArray *changes, const GPtrArray *events)
{
    double *weights = g_new0(double, events->len);

    for (guint i = 0; i < changes->len; i++) {
        const BtStepChange *it = bt_change_at(changes, i);
        weights[it->column] +=
            is_gradual(it) ? 0 : fabs(bt_change_delta(it)) * (it->blurred ? BLURRED_WEIGHT : 1);
    }
    for (guint i = 0; i < events->len; i++) {
        const BtEvent *event = events->pdata[i];
        for (guint k = 0; event && k < event->changes->len; k++)
            weights[i] += 100 * fabs(bt_change_delta(bt_change_at(event->changes, k)));
    }
    return weights;
}

/* The column with the largest weight at which the change may have begun, or -1 if it is a gradual
 * change. */
static int place(const BtStepChange *change, const double *weights)
{
    guint best = change->column;

    for (guint i = change->earliest; i <= change->latest; i++)
        best = weights[i] > weights[best] ? i : best;
    if (!is_gradual(change))
        return (int)best;
    bool blurred = change->until - change->column <= SHORT_GRADUAL &&
                   weights[best] >= fabs(bt_change_delta(change)) / 2;
    return blurred ? (int)best : -1;
}

static int by_column(const void *a, const void *b)
{
    return BT_COMPARE(((const BtStepChange *)a)->column, ((const BtStepChange *)b)->column);
}

/* Gradual changes in one direction that overlap, or pause only for a sudden change, are one. */
static void add_gradual_changes(GArray *gradual, GPtrArray *events)
{
    BtEvent *open[2] = {NULL, NULL};

    g_array_sort(gradual, by_column);
    for (guint i = 0; i < gradual->len; i++) {
        const BtStepChange *it = bt_change_at(gradual, i);
        BtEvent **event = &open[rises(it)];
        if (!*event ||
            it->column > (*event)->until + LONGEST_PAUSE + (it->until - (*event)->column) / 4) {
            *event = bt_event_new(it->previous, it->column, it->until);
            g_ptr_array_add(events, *event);
        }
        (*event)->until = MAX((*event)->until, it->until);
        g_array_append_vals((*event)->changes, it, 1);
    }
}

/* A series that has a part of the gradual change may show it as a sudden change, but not as one
 * larger than it. */
static bool may_be_part_of(const BtStepChange *change, const BtEvent *gradual)
{
    const BtStepChange *first = bt_change_at(gradual->changes, 0);
    double largest = 0;

    for (guint i = 0; i < gradual->changes->len; i++) {
        const BtStepChange *it = bt_change_at(gradual->changes, i);
        largest = is_gradual(it) ? fmax(largest, fabs(log(it->after / it->before))) : largest;
    }
    return rises(change) == rises(first) &&
           fabs(log(change->after / change->before)) < 1.25 * largest;
}

/* The gradual change, among the events from `first` on, of which a faint change is most likely a
 * part. */
static BtEvent *gradual_change_around(const BtStepChange *change, const GPtrArray *events,
                                      guint first)
{
    for (guint i = first; may_be_gradual(change) && i < events->len; i++) {
        BtEvent *gradual = events->pdata[i];
        if (change->latest >= gradual->column && change->earliest <= gradual->until &&
            may_be_part_of(change, gradual))
            return gradual;
    }
    return NULL;
}

void bt_group_changes(const GArray *changes, GPtrArray *events)
{
    guint columns = events->len;
    g_autofree double *weights = weigh_columns(changes, events);
    g_autoptr(GArray) gradual = g_array_new(false, false, sizeof(BtStepChange));
    g_autofree bool *clear = g_new0(bool, columns); /* some change there is beyond doubt */

    for (guint i = 0; i < changes->len; i++) {
        const BtStepChange *it = bt_change_at(changes, i);
        if (place(it, weights) < 0)
            g_array_append_vals(gradual, it, 1);
        clear[it->column] |= !may_be_gradual(it);
    }
    add_gradual_changes(gradual, events);
    /* Those that stay where they are go first, since they know the column before. */
    for (int moved = 0; moved < 2; moved++) {
        for (guint i = 0; i < changes->len; i++) {
            const BtStepChange *it = bt_change_at(changes, i);
            int column = place(it, weights);
            if (column < 0 || moved == (column == (int)it->column))
                continue;
            BtEvent *event = clear[column] ? NULL : gradual_change_around(it, events, columns);
            if (!event && !events->pdata[column])
                events->pdata[column] = bt_event_new(moved ? (guint)column - 1 : it->previous,
                                                     (guint)column, (guint)column);
            event = event ? event : events->pdata[column];
            if (!moved && event->column == event->until && !event->has_evidence)
                event->previous = MAX(event->previous, it->previous);
            g_array_append_vals(event->changes, it, 1);
        }
    }
}
