#include "views/changes/search.h"

#include "analysis/stats.h"
#include "views/changes/moves.h"

#define LEAST_SHARE 0.01  /* of all steps of its kind, for one that comes or goes */
#define SPARSE_RATIO 1.75 /* for a cached file, of which few real compiles are known */
#define SPARSE_SECONDS 2.0
#define POOLED_NOISE 0.3
enum { FEWEST_AFTER = 2, SPARSE = 4, MOST_SHIFTS = 2000 };

static void read_row(const BtSearch *search, BtStepKind kind, guint row)
{
    for (guint i = 0; i < search->history->columns; i++)
        search->series[i] = bt_real_value(search->history, kind, row, i);
}

static double pace_at(const double *pace, guint column)
{
    return pace && !isnan(pace[column]) ? pace[column] : 1;
}

/* The pace that steps went at after a change, to give its levels in the seconds of that time. */
static double pace_after(const double *pace, const BtSides *sides)
{
    double paces[BT_SIDE_COLUMNS];

    for (guint i = 0; i < sides->after_count; i++)
        paces[i] = pace_at(pace, sides->after[i]);
    return bt_quantile(paces, sides->after_count, 0.5);
}

/* Behind a cache a file is compiled only when it changes, so each real compile has to count. */
static void add_sparse_change(const BtSearch *search, GArray *changes)
{
    guint count = 0, last = 0;

    for (guint i = 0; i < search->history->columns; i++) {
        count += !isnan(search->scratch[i]);
        last = isnan(search->scratch[i]) ? last : i;
    }
    BtChange change = {last, last, bt_median(search->scratch, last), search->scratch[last]};
    if (count > 1 && count < SPARSE && change.after > SPARSE_RATIO * change.before &&
        change.after - change.before > SPARSE_SECONDS)
        g_array_append_val(changes, change);
}

static void read_paced_row(const BtSearch *search, BtStepKind kind, guint row, const double *pace)
{
    read_row(search, kind, row);
    for (guint i = 0; i < search->history->columns; i++)
        search->scratch[i] = search->series[i] / pace_at(pace, i);
}

/* A step that seems quicker only because most others took longer has had no speed-up. */
static bool only_stayed_behind(const BtSearch *search, const BtShift *shift)
{
    if (shift->kind < BT_STEP_TARGET || shift->after >= shift->before)
        return false;
    BtDifference it = bt_difference_of(search->history, shift->kind, shift->row, &shift->sides);
    return it.cause == BT_CAUSE_CODE &&
           log(it.after / it.before) > log(shift->after / shift->before) / 2;
}

static void search_row(const BtSearch *search, BtStepKind kind, guint row, const double *pace)
{
    const BtJobHistory *history = search->history;

    read_paced_row(search, kind, row, pace);

    /* Row 0 of the other kinds is no step. */
    size_t searched = history->of[kind].rows - (kind != BT_STEP_BUILD);
    g_autoptr(GArray) changes = bt_detect(search->scratch, history->columns, searched);
    if (changes->len == 0 && history->cached && (kind == BT_STEP_COMMAND || kind == BT_STEP_TARGET))
        add_sparse_change(search, changes);
    if (changes->len == 0)
        return;

    g_autoptr(GArray) found = g_array_new(false, false, sizeof(BtShift));
    for (guint i = 0; i < changes->len; i++) {
        BtShift shift =
            bt_shift_of(search, search->series, kind, row, &g_array_index(changes, BtChange, i));
        if (bt_shift_is_worth_telling(search, &shift) &&
            !(kind >= BT_STEP_TARGET && bt_is_misplaced_in_wave(search, &shift)))
            g_array_append_val(found, shift);
    }
    guint first = search->shifts->len;
    bt_shifts_append(search->shifts, found);
    for (guint i = search->shifts->len; i-- > first;) {
        BtShift *shift = &g_array_index(search->shifts, BtShift, i);
        shift->before *= pace_after(pace, &shift->sides);
        shift->after *= pace_after(pace, &shift->sides);
        if (only_stayed_behind(search, shift))
            g_array_remove_index(search->shifts, i);
    }
}

/* The columns in which steps of this kind were all there to be seen have the sum of them. */
static double *sum_columns(const BtSearch *search, BtStepKind kind)
{
    const BtJobHistory *history = search->history;
    double *sums = g_new(double, history->columns);

    for (guint i = 0; i < history->columns; i++) {
        sums[i] = 0;
        for (guint row = 0; row < history->of[kind].rows; row++)
            sums[i] += fmax(bt_matrix_row(&history->of[kind], row)[i], 0);
        bool failed =
            history->of[BT_STEP_BUILD].rows && isnan(history->of[BT_STEP_BUILD].values[i]);
        if (sums[i] == 0 || history->partial[i] || failed)
            sums[i] = NAN;
    }
    return sums;
}

static void search_comings_and_goings(const BtSearch *search, BtStepKind kind)
{
    const BtJobHistory *history = search->history;
    g_autofree double *sums = sum_columns(search, kind);

    for (guint row = 0; row < history->of[kind].rows; row++) {
        const double *values = bt_matrix_row(&history->of[kind], row);
        guint first = history->columns, last = 0;
        for (guint i = 0; i < history->columns; i++) {
            first = isnan(values[i]) ? first : MIN(first, i);
            last = isnan(values[i]) ? last : i;
        }
        for (int goes = 0; first <= last && goes < 2; goes++) {
            BtShift shift = {kind, row, goes ? last + 1 : first, .current = true};
            shift.sides = bt_sides_around(sums, history->columns, shift.index, shift.index);
            if (shift.sides.before_count < FEWEST_AFTER || shift.sides.after_count < FEWEST_AFTER)
                continue;
            BtDifference it = bt_difference_of(history, kind, row, &shift.sides);
            shift.index = shift.until = shift.sides.after[0];
            shift.previous = shift.sides.before[0];
            shift.before = it.before;
            shift.after = it.after;
            shift.current =
                goes || isnan(sums[history->columns - 1]) || last + 1 == history->columns;
            if (it.cause == (goes ? BT_CAUSE_REMOVED : BT_CAUSE_ADDED) &&
                fabs(bt_delta(it.before, it.after)) >=
                    MAX(LEAST_SHARE * sums[shift.index], BT_LEAST_SECONDS))
                g_array_append_val(search->shifts, shift);
        }
    }
}

static bool rises(const BtShift *shift)
{
    return bt_delta(shift->before, shift->after) > 0;
}

static int largest_first(const void *a, const void *b)
{
    const BtShift *left = a, *right = b;

    if (left->rank != right->rank)
        return left->rank < right->rank ? 1 : -1;
    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : (int)left->row - (int)right->row;
}

/* A target goes before its own commands, whose levels are noisier; and the build before its parts,
 * which add up to more when they run side by side. */
static bool goes_before(const BtJobHistory *history, const BtShift *whole, const BtShift *part)
{
    if (whole->kind == BT_STEP_BUILD)
        return whole->move.cause != BT_CAUSE_MACHINE && part->index == whole->index &&
               rises(part) == rises(whole);
    return part->kind == BT_STEP_COMMAND && history->targets[part->row] == whole->row &&
           bt_shift_is_near(whole, part);
}

/* Of two that are about as large, the one that holds the other comes first. */
static void rank_shifts(const BtJobHistory *history, GArray *shifts)
{
    BtShift *all = (BtShift *)(void *)shifts->data;

    for (guint i = 0; i < shifts->len; i++)
        all[i].rank = fabs(bt_delta(all[i].before, all[i].after)) * (1 - 0.02 * all[i].kind);
    g_array_sort(shifts, largest_first);
    guint count = MIN(shifts->len, MOST_SHIFTS);
    for (guint i = 0; i < count; i++) {
        bool has_parts = all[i].kind == BT_STEP_BUILD || all[i].kind == BT_STEP_TARGET;
        for (guint k = 0; has_parts && k < i; k++) {
            if (goes_before(history, &all[i], &all[k]))
                all[i].rank = MAX(all[i].rank, all[k].rank);
        }
    }
    g_array_sort(g_array_set_size(shifts, count), largest_first);
}

/* Pruned builds keep their targets, which then have to tell the pace. */
static BtStepKind choose_pacemaker(const BtJobHistory *history)
{
    bool pruned = history->pruned[0] || history->of[BT_STEP_COMMAND].rows == 0;

    return pruned && history->of[BT_STEP_TARGET].rows > bt_fewest_together(BT_STEP_TARGET)
               ? BT_STEP_TARGET
               : BT_STEP_COMMAND;
}

static void search_kind(const BtSearch *search, BtStepKind kind, const double *pace)
{
    for (guint row = 0; row < search->history->of[kind].rows; row++)
        search_row(search, kind, row, pace);
    if (search->history->is_time && (kind == BT_STEP_TARGET || kind >= BT_STEP_TEST))
        search_comings_and_goings(search, kind);
}

static double noise_at_pace(const BtSearch *search, guint section, const double *pace)
{
    read_paced_row(search, BT_STEP_SECTION, section, pace);
    return bt_relative_noise(search->scratch, search->history->columns);
}

/* A pace measured on so few is noisy, so it serves only where it takes most of a section's noise
 * away: where builds go to a pool of quick and slow runners. */
static void search_sections(const BtSearch *search, const double *measured)
{
    g_autofree double *moved = bt_pace_of_moves(search);

    for (guint row = 0; row < search->history->of[BT_STEP_SECTION].rows; row++) {
        bool pooled =
            noise_at_pace(search, row, measured) < POOLED_NOISE * noise_at_pace(search, row, moved);
        search_row(search, BT_STEP_SECTION, row, pooled ? measured : moved);
    }
    if (search->history->is_time)
        search_comings_and_goings(search, BT_STEP_SECTION);
}

GArray *bt_search_history(const BtJobHistory *history, BtFlags *flags)
{
    g_autoptr(GArray) moves = g_array_new(false, false, sizeof(BtShift));
    g_autoptr(GArray) waves = g_array_new(false, false, sizeof(BtChange));
    g_autofree double *series = g_new(double, history->columns);
    g_autofree double *scratch = g_new(double, history->columns);
    BtSearch search = {history, flags,  g_array_new(false, false, sizeof(BtShift)), moves, waves,
                       series,  scratch};
    g_autofree double *build_pace = bt_measure_pace(history, choose_pacemaker(history));
    g_autofree double *section_pace = bt_measure_pace(history, BT_STEP_SECTION);
    g_autofree double *test_pace = bt_measure_pace(history, BT_STEP_TEST);
    g_autoptr(GArray) hidden = bt_find_heavy_headers(&search, build_pace);

    bt_find_moves(&search, choose_pacemaker(history), build_pace);
    bt_find_moves(&search, BT_STEP_TEST, test_pace);
    bt_find_moves(&search, BT_STEP_SECTION, section_pace);
    search_kind(&search, BT_STEP_BUILD, NULL);
    bt_add_hidden_shifts(&search, hidden);
    search_sections(&search, section_pace);
    bt_fold_into_moves(&search);
    for (int kind = BT_STEP_TARGET; kind < BT_STEP_KINDS; kind++)
        search_kind(&search, (BtStepKind)kind, kind == BT_STEP_TEST ? test_pace : build_pace);

    g_array_append_vals(search.shifts, moves->data, moves->len);
    rank_shifts(history, search.shifts);
    return search.shifts;
}
