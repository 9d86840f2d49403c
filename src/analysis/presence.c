#include "analysis/presence.h"

#include "analysis/stats.h"

#define FAR 0.2 /* as a logarithm */
enum { SIDE = 5, FEWEST = 2 };

typedef struct {
    const BtComparable *comparable;
    BtStepKind kind;
    GArray *columns; /* those in which every step of the kind was there to be seen */
    bool last_only;
} Presence;

static guint column_at(const Presence *self, guint place)
{
    return g_array_index(self->columns, guint, place);
}

/* The step's level in the places from..to, or NAN unless it is in most of them. */
static double level_in(const Presence *self, guint row, guint from, guint to)
{
    double values[SIDE];
    guint count = 0;

    for (guint place = from; place < to; place++) {
        values[count] = bt_real_value(self->comparable, self->kind, row, column_at(self, place));
        count += !isnan(values[count]);
    }
    return count * 2 > to - from ? bt_quantile(values, count, 0.5) : NAN;
}

/* A step may run only now and then, so it takes two builds on either side; but a compile with
 * evidence does not. */
static bool is_settled(const Presence *self, guint row, guint place, guint seen)
{
    const BtColumnData *data = &self->comparable->history->column[column_at(self, seen)];

    if (place == 0 || place == self->columns->len)
        return false;
    if (self->last_only)
        return column_at(self, place) == self->comparable->history->columns - 1;
    return (place >= FEWEST && self->columns->len - place >= FEWEST) ||
           (self->kind == BT_STEP_COMMAND && data->runs[row].inputs_hash);
}

static void add_change(const Presence *self, guint row, guint place, bool added, GArray *changes)
{
    const BtJobHistory *history = self->comparable->history;
    guint seen = added ? place : place - 1, column = column_at(self, place);
    double level = added ? level_in(self, row, place, MIN(place + SIDE, self->columns->len))
                         : level_in(self, row, place - MIN(place, SIDE), place);
    /* A later or earlier change of the step is not part of this one. */
    double nearest = bt_real_value(self->comparable, self->kind, row, column_at(self, seen));
    level = fabs(log(nearest / level)) > FAR ? nearest : level;
    BtStepChange change = {
        .kind = self->kind,
        .row = row,
        .column = column,
        .until = column,
        .previous = column_at(self, place - 1),
        .earliest = column,
        .latest = column,
        .before = added ? NAN : level,
        .after = added ? level : NAN,
        .cause = added ? BT_CAUSE_ADDED : BT_CAUSE_REMOVED,
        .measured = self->kind == BT_STEP_COMMAND &&
                    history->column[column_at(self, seen)].runs[row].inputs_hash,
    };

    if (!isnan(level))
        g_array_append_val(changes, change);
}

/* The number of the listed columns that are before `column`. */
static guint place_of(const Presence *self, guint column)
{
    guint low = 0, high = self->columns->len;

    while (low < high) {
        guint middle = (low + high) / 2;
        if (column_at(self, middle) < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void bt_find_added_and_removed(const BtComparable *comparable, BtStepKind kind, bool last_only,
                               GArray *changes)
{
    const BtJobHistory *history = comparable->history;
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(guint));
    Presence self = {comparable, kind, columns, last_only};

    for (guint i = history->first_ancestor; i < history->columns; i++) {
        if (history->column[i].values[kind] && !history->column[i].failed &&
            (kind == BT_STEP_TEST || !comparable->partial[i]))
            g_array_append_val(columns, i);
    }
    for (guint row = 1; columns->len > 1 && row < bt_step_count(history, kind); row++) {
        guint first = history->first_ancestor, end = history->columns;
        while (first < end && isnan(bt_recorded_value(history, kind, row, first)))
            first++;
        while (first < end && isnan(bt_recorded_value(history, kind, row, end - 1)))
            end--;
        guint comes = place_of(&self, first), goes = place_of(&self, end);
        /* One that first ran in a partial build came with that, at a cost that no total shows. */
        if (comes < goes && column_at(&self, comes) == first &&
            is_settled(&self, row, comes, comes))
            add_change(&self, row, comes, true, changes);
        bool is_work = kind == BT_STEP_COMMAND || kind == BT_STEP_TARGET;
        if (comes < goes && is_settled(&self, row, goes, goes - 1) &&
            !(is_work && comparable->removed_nothing[column_at(&self, goes)]))
            add_change(&self, row, goes, false, changes);
    }
}
