#include "views/changes/search.h"

#include "analysis/detect.h"
#include "analysis/stats.h"

#define LEAST_SECONDS 0.05
#define LEAST_SHARE 0.01  /* of all steps of its kind, for one that comes or goes */
#define SPARSE_RATIO 1.75 /* for a cached file, of which few real compiles are known */
#define SPARSE_SECONDS 2.0
#define POOLED_NOISE 0.3
enum { NEAR = 2, FEWEST_AFTER = 2, SPARSE = 4, MOST_SHIFTS = 2000 };

typedef struct {
    const BtJobHistory *history;
    BtFlags *flags;
    GArray *shifts;
    GArray *moves;   /* BtShift: where everything moved together */
    double *series;  /* the row in hand, with NAN where it did not really run */
    double *scratch; /* as long */
} Search;

static void read_row(const Search *search, BtStepKind kind, guint row)
{
    for (guint i = 0; i < search->history->columns; i++)
        search->series[i] = bt_real_value(search->history, kind, row, i);
}

/* A climb may begin at the first column or end at the last, so its sides reach a little into it. */
static BtShift shift_of(const Search *search, const double *series, BtStepKind kind, guint row,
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

/* Marks those that later ones of the same series took at least half of the way back. */
static void add_shifts(GArray *to, GArray *found)
{
    for (guint i = 0; i < found->len; i++) {
        BtShift *shift = &g_array_index(found, BtShift, i);
        double last = g_array_index(found, BtShift, found->len - 1).after;
        shift->current = (last - shift->before) / (shift->after - shift->before) > 0.5;
    }
    g_array_append_vals(to, found->data, found->len);
}

static bool is_near(const BtShift *one, const BtShift *other)
{
    return one->index <= other->until + NEAR && other->index <= one->until + NEAR;
}

static BtShift *move_near(const Search *search, const BtShift *shift)
{
    for (guint i = 0; i < search->moves->len; i++) {
        BtShift *move = &g_array_index(search->moves, BtShift, i);
        if (is_near(shift, move) && (shift->after > shift->before) == (move->move.shift > 0))
            return move;
    }
    return NULL;
}

static double sum_before(const Search *search, BtStepKind kind, const BtSides *sides)
{
    double sum = 0;

    for (guint row = 0; row < search->history->of[kind].rows; row++) {
        BtDifference it = bt_difference_of(search->history, kind, row, sides);
        bool nested = kind == BT_STEP_SECTION && search->history->of[kind].forms[row] > 0;
        sum += it.cause != BT_CAUSE_CODE || nested ? 0 : it.before;
    }
    return sum;
}

static bool is_worth_telling(const Search *search, const BtShift *shift)
{
    return !search->history->is_time || fabs(shift->after - shift->before) >= LEAST_SECONDS;
}

static void take_out(const Search *search, double *pace, const BtChange *change)
{
    for (size_t column = change->index; column < search->history->columns; column++)
        pace[column] *= change->before / change->after;
}

/* On a busy machine, noise can hide from the commands' pace that a header made them all slower.
 * Most headers cost what they did, so against their pace it shows. Gives the build's BtShift for
 * each such change, which it takes out of `pace`. */
static GArray *find_heavy_headers(const Search *search, double *pace)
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
        BtShift shift = shift_of(search, relative, BT_STEP_BUILD, 0, change);

        if (shift.until == shift.index &&
            bt_header_explains(history, log(change->after / change->before), &shift.sides)) {
            take_out(search, pace, change);
            g_array_append_val(found, shift);
        }
    }
    add_shifts(shifts, found);
    return shifts;
}

/* Adds those that the build's own series, which is all that was searched so far, did not show. */
static void add_hidden_shifts(const Search *search, GArray *hidden)
{
    guint shown = search->shifts->len;

    for (guint i = 0; search->history->of[BT_STEP_BUILD].rows && i < hidden->len; i++) {
        BtShift shift = g_array_index(hidden, BtShift, i);
        BtDifference it = bt_difference_of(search->history, BT_STEP_BUILD, 0, &shift.sides);
        bool adds = (it.after - it.before) * (shift.after - shift.before) > 0;

        for (guint k = 0; k < shown; k++)
            adds &= !is_near(&shift, &g_array_index(search->shifts, BtShift, k));
        shift.before = it.before;
        shift.after = it.after;
        if (adds && is_worth_telling(search, &shift))
            g_array_append_val(search->shifts, shift);
    }
}

/* Notes where the pace changed. A change that the code made stays in the steps' own series. */
static void find_moves(const Search *search, BtStepKind kind, double *pace)
{
    guint columns = search->history->columns;
    g_autoptr(GArray) changes = bt_detect(pace, columns, 1);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(BtShift));

    for (guint i = 0; i < changes->len; i++) {
        const BtChange *change = &g_array_index(changes, BtChange, i);
        BtShift shift = shift_of(search, pace, BT_STEP_BUILD, 0, change);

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
    add_shifts(search->moves, found);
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
static void add_sparse_change(const Search *search, GArray *changes)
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

static void read_paced_row(const Search *search, BtStepKind kind, guint row, const double *pace)
{
    read_row(search, kind, row);
    for (guint i = 0; i < search->history->columns; i++)
        search->scratch[i] = search->series[i] / pace_at(pace, i);
}

static void search_row(const Search *search, BtStepKind kind, guint row, const double *pace)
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
            shift_of(search, search->series, kind, row, &g_array_index(changes, BtChange, i));
        if (is_worth_telling(search, &shift))
            g_array_append_val(found, shift);
    }
    guint first = search->shifts->len;
    add_shifts(search->shifts, found);
    for (guint i = first; i < search->shifts->len; i++) {
        BtShift *shift = &g_array_index(search->shifts, BtShift, i);
        shift->before *= pace_after(pace, &shift->sides);
        shift->after *= pace_after(pace, &shift->sides);
    }
}

/* The columns in which steps of this kind were all there to be seen have the sum of them. */
static double *sum_columns(const Search *search, BtStepKind kind)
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

static void search_comings_and_goings(const Search *search, BtStepKind kind)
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
                    MAX(LEAST_SHARE * sums[shift.index], LEAST_SECONDS))
                g_array_append_val(search->shifts, shift);
        }
    }
}

/* A pace that is flat but for the moves. */
static double *pace_of_moves(const Search *search)
{
    double *pace = g_new0(double, search->history->columns);

    for (guint column = 0; column < search->history->columns; column++) {
        pace[column] = 1;
        for (guint i = 0; i < search->moves->len; i++) {
            const BtShift *move = &g_array_index(search->moves, BtShift, i);
            double done = (column + 1.0 - move->index) / (move->until + 1.0 - move->index);
            pace[column] *= exp(move->move.shift * CLAMP(done, 0, 1));
        }
    }
    return pace;
}

/* A section that waits for the network, say, goes only a part of the way with the machine. */
static bool lags_behind_move(const Search *search, const BtShift *section)
{
    double own = log(section->after / section->before);

    for (guint i = 0; i < search->moves->len; i++) {
        const BtShift *move = &g_array_index(search->moves, BtShift, i);
        double shift = move->move.shift, slack = 0.05 + 0.15 * fabs(shift);
        if (is_near(section, move) && own > MIN(-shift, 0) - slack && own < MAX(-shift, 0) + slack)
            return true;
    }
    return false;
}

/* A move is told once, by the build's own row. */
static void fold_into_moves(const Search *search)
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

static int largest_first(const void *a, const void *b)
{
    const BtShift *left = a, *right = b;

    if (left->rank != right->rank)
        return left->rank < right->rank ? 1 : -1;
    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : (int)left->row - (int)right->row;
}

/* Of two that are about as large, the one that holds the other comes first; and a target always
 * comes before its own commands, whose levels are noisier. */
static void rank_shifts(const BtJobHistory *history, GArray *shifts)
{
    BtShift *all = (BtShift *)(void *)shifts->data;

    for (guint i = 0; i < shifts->len; i++)
        all[i].rank = fabs(bt_delta(all[i].before, all[i].after)) * (1 - 0.02 * all[i].kind);
    g_array_sort(shifts, largest_first);
    guint count = MIN(shifts->len, MOST_SHIFTS);
    for (guint i = 0; i < count; i++) {
        for (guint k = 0; all[i].kind == BT_STEP_TARGET && k < i; k++) {
            if (all[k].kind == BT_STEP_COMMAND && history->targets[all[k].row] == all[i].row &&
                is_near(&all[i], &all[k]))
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

static void search_kind(const Search *search, BtStepKind kind, const double *pace)
{
    for (guint row = 0; row < search->history->of[kind].rows; row++)
        search_row(search, kind, row, pace);
    if (search->history->is_time && (kind == BT_STEP_TARGET || kind >= BT_STEP_TEST))
        search_comings_and_goings(search, kind);
}

static double noise_at_pace(const Search *search, guint section, const double *pace)
{
    read_paced_row(search, BT_STEP_SECTION, section, pace);
    return bt_relative_noise(search->scratch, search->history->columns);
}

/* A pace measured on so few is noisy, so it serves only where it takes most of a section's noise
 * away: where builds go to a pool of quick and slow runners. */
static void search_sections(const Search *search, const double *measured)
{
    g_autofree double *moved = pace_of_moves(search);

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
    g_autofree double *series = g_new(double, history->columns);
    g_autofree double *scratch = g_new(double, history->columns);
    Search search = {history, flags,  g_array_new(false, false, sizeof(BtShift)),
                     moves,   series, scratch};
    g_autofree double *build_pace = bt_measure_pace(history, choose_pacemaker(history));
    g_autofree double *section_pace = bt_measure_pace(history, BT_STEP_SECTION);
    g_autofree double *test_pace = bt_measure_pace(history, BT_STEP_TEST);
    g_autoptr(GArray) hidden = find_heavy_headers(&search, build_pace);

    find_moves(&search, choose_pacemaker(history), build_pace);
    find_moves(&search, BT_STEP_TEST, test_pace);
    find_moves(&search, BT_STEP_SECTION, section_pace);
    search_kind(&search, BT_STEP_BUILD, NULL);
    add_hidden_shifts(&search, hidden);
    search_sections(&search, section_pace);
    fold_into_moves(&search);
    for (int kind = BT_STEP_TARGET; kind < BT_STEP_KINDS; kind++)
        search_kind(&search, (BtStepKind)kind, kind == BT_STEP_TEST ? test_pace : build_pace);

    g_array_append_vals(search.shifts, moves->data, moves->len);
    rank_shifts(history, search.shifts);
    return search.shifts;
}
