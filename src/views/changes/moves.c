#include "views/changes/moves.h"

#define WAVE_SPREAD 0.4 /* of the logarithm of its ratio */

static BtShift *move_near(const BtSearch *search, const BtShift *shift)
{
    for (guint i = 0; i < search->moves->len; i++) {
        BtShift *move = &g_array_index(search->moves, BtShift, i);
        if (bt_shift_is_near(shift, move) &&
            (shift->after > shift->before) == (move->move.shift > 0))
            return move;
    }
    return NULL;
}

static double sum_before(const BtSearch *search, BtStepKind kind, const BtSides *sides)
{
    double sum = 0;

    for (guint row = 0; row < search->history->of[kind].rows; row++) {
        BtDifference it = bt_difference_of(search->history, kind, row, sides);
        bool nested = kind == BT_STEP_SECTION && search->history->of[kind].forms[row] > 0;
        sum += it.cause != BT_CAUSE_CODE || nested ? 0 : it.before;
    }
    return sum;
}

static void take_out(const BtSearch *search, double *pace, const BtChange *change)
{
    for (size_t column = change->index; column < search->history->columns; column++)
        pace[column] *= change->before / change->after;
    g_array_append_vals(search->waves, change, 1);
}

bool bt_is_misplaced_in_wave(const BtSearch *search, const BtShift *shift)
{
    for (guint i = 0; i < search->waves->len; i++) {
        const BtChange *wave = &g_array_index(search->waves, BtChange, i);
        const BtShift place = {.index = (guint)wave->index, .until = (guint)wave->until};
        double rise = log(wave->after / wave->before);

        if ((shift->index != place.index || shift->until != place.until) &&
            bt_shift_is_near(shift, &place) &&
            fabs(log(shift->after / shift->before) - rise) < WAVE_SPREAD * fabs(rise))
            return true;
    }
    return false;
}

GArray *bt_find_heavy_headers(const BtSearch *search, double *pace)
{
    const BtJobHistory *history = search->history;
    g_autofree double *relative = bt_measure_pace(history, BT_STEP_HEADER);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(BtShift));
    GArray *shifts = g_array_new(false, false, sizeof(BtShift));

    for (guint i = 0; i < history->columns; i++)
        relative[i] = pace[i] / relative[i];

    g_autoptr(GArray) changes = bt_detect(relative, history->columns, 1);
    for (guint i = 0; i < changes->len; i++) {
        const BtChange *change = &g_array_index(changes, BtChange, i);
        BtShift shift = bt_shift_of(search, relative, BT_STEP_BUILD, 0, change);

        if (shift.until == shift.index &&
            bt_header_explains(history, log(change->after / change->before), &shift.sides)) {
            take_out(search, pace, change);
            g_array_append_val(found, shift);
        }
    }
    bt_shifts_append(shifts, found);
    return shifts;
}

void bt_add_hidden_shifts(const BtSearch *search, GArray *hidden)
{
    guint shown = search->shifts->len;

    for (guint i = 0; search->history->of[BT_STEP_BUILD].rows && i < hidden->len; i++) {
        BtShift shift = g_array_index(hidden, BtShift, i);
        BtDifference it = bt_difference_of(search->history, BT_STEP_BUILD, 0, &shift.sides);
        bool adds = (it.after - it.before) * (shift.after - shift.before) > 0;

        for (guint k = 0; k < shown; k++)
            adds &= !bt_shift_is_near(&shift, &g_array_index(search->shifts, BtShift, k));
        shift.before = it.before;
        shift.after = it.after;
        if (adds && bt_shift_is_worth_telling(search, &shift))
            g_array_append_val(search->shifts, shift);
    }
}

void bt_find_moves(const BtSearch *search, BtStepKind kind, double *pace)
{
    guint columns = search->history->columns;
    g_autoptr(GArray) changes = bt_detect(pace, columns, 1);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(BtShift));

    for (guint i = 0; i < changes->len; i++) {
        const BtChange *change = &g_array_index(changes, BtChange, i);
        BtShift shift = bt_shift_of(search, pace, BT_STEP_BUILD, 0, change);

        shift.move = bt_common_move(search->history, search->flags, kind, &shift.sides);
        if (shift.move.cause == BT_CAUSE_CODE) {
            take_out(search, pace, change);
        } else if (!move_near(search, &shift)) {
            /* The levels of the pace rest on more builds than the sides do. */
            shift.move.shift = log(change->after / change->before);
            shift.before = sum_before(search, kind, &shift.sides);
            shift.after = shift.before * exp(shift.move.shift);
            g_array_append_val(found, shift);
        }
    }
    bt_shifts_append(search->moves, found);
}

double *bt_pace_of_moves(const BtSearch *search)
{
    double *pace = g_new0(double, search->history->columns);

    for (guint column = 0; column < search->history->columns; column++) {
        pace[column] = 1;
        for (guint i = 0; i < search->moves->len; i++) {
            const BtShift *move = &g_array_index(search->moves, BtShift, i);
            pace[column] *=
                exp(move->move.shift * bt_share_climbed(move->index, move->until, column));
        }
    }
    return pace;
}

/* A section that waits for the network, say, goes only a part of the way with the machine. */
static bool lags_behind_move(const BtSearch *search, const BtShift *section)
{
    double own = log(section->after / section->before);

    for (guint i = 0; i < search->moves->len; i++) {
        const BtShift *move = &g_array_index(search->moves, BtShift, i);
        double shift = move->move.shift, slack = 0.05 + 0.15 * fabs(shift);
        if (bt_shift_is_near(section, move) && own > MIN(-shift, 0) - slack &&
            own < MAX(-shift, 0) + slack)
            return true;
    }
    return false;
}

void bt_fold_into_moves(const BtSearch *search)
{
    for (guint i = search->shifts->len; i-- > 0;) {
        const BtShift *shift = &g_array_index(search->shifts, BtShift, i);
        BtShift *move = shift->kind == BT_STEP_BUILD ? move_near(search, shift) : NULL;
        if (move) {
            move->before = shift->before;
            move->after = shift->after;
        }
        if (move || (shift->kind == BT_STEP_SECTION && lags_behind_move(search, shift)))
            g_array_remove_index_fast(search->shifts, i);
    }
}
