#include "views/changes/shift.h"

enum { NEAR = 2 };

BtShift bt_shift_of(const BtSearch *search, const double *series, BtStepKind kind, guint row,
                    const BtChange *change)
{
    guint index = (guint)change->index, until = (guint)change->until;
    guint columns = search->history->columns, reach = MIN((until - index) / 8, BT_SIDE_COLUMNS - 1);

    return (BtShift){
        .kind = kind,
        .row = row,
        .index = index,
        .until = until,
        .previous = bt_sides_around(series, columns, index, until).before[0],
        .before = change->before,
        .after = change->after,
        .sides = bt_sides_around(series, columns, index + reach, until - reach),
        .current = true,
    };
}

void bt_shifts_append(GArray *to, GArray *found)
{
    for (guint i = 0; i < found->len; i++) {
        BtShift *shift = &g_array_index(found, BtShift, i);
        double last = g_array_index(found, BtShift, found->len - 1).after;
        shift->current = (last - shift->before) / (shift->after - shift->before) > 0.5;
    }
    g_array_append_vals(to, found->data, found->len);
}

bool bt_shift_is_near(const BtShift *one, const BtShift *other)
{
    return one->index <= other->until + NEAR && other->index <= one->until + NEAR;
}

bool bt_shift_is_worth_telling(const BtSearch *search, const BtShift *shift)
{
    return !search->history->is_time || fabs(shift->after - shift->before) >= BT_LEAST_SECONDS;
}
